' Runs the samples of docs/vb.md, with a sheet for the one that needs it.
Option Explicit

Private mSheet As Object

Public Sub Main()
    Dim book As Object
    CleanParts
    ReadEveryOutput
    Set book = StarDesktop.loadComponentFromURL("private:factory/scalc", "_blank", 0, Array())
    Set mSheet = book.Sheets.getByIndex(0)
    mSheet.getCellRangeByName("A2:B2").setDataArray Array(Array("007", "RES SMD 4K7 1% 0603"))
    CleanSheet
    Say Join(mSheet.getCellRangeByName("D2:F2").getDataArray()(0), "|")
    book.close True
    ReviewParts
End Sub

' As in Excel.
Public Function Range(ByVal address As String) As Object
    Set Range = LwExcelRange(mSheet.getCellRangeByName(address))
End Function
