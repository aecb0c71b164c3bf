' Cleans ranges of a real Calc sheet.
Option Explicit

Private mSheet As Object

Public Sub Main()
    Dim book As Object, texts As Variant, results As TransformedRecords, i As Long
    Set book = StarDesktop.loadComponentFromURL("private:factory/scalc", "_blank", 0, Array())
    Set mSheet = book.Sheets.getByIndex(0)
    texts = Array("=1+1", "007", "'quoted", "1/2", "TRUE", "-5", "+A1", "1e3", " spaced ", ChrW(937))
    For i = 0 To UBound(texts)
        Area("A" & (i + 2)).Value = i
        Area("B" & (i + 2)).String = texts(i)
    Next
    Set results = LensworkCleanRange(PlainJob(), "echo", "", Area("A2:B500"), Area("D1"))
    Expect "the rows", results.Count() & results.errorMsg, "10"
    Expect "the header", Area("D1").String & Area("E1").String, "idtext"
    For i = 0 To UBound(texts)
        Expect "text", Area("E" & (i + 2)).String, texts(i)
        Expect "the type of " & texts(i), Area("E" & (i + 2)).Type, com.sun.star.table.CellContentType.TEXT
    Next

    Area("G1:H4").setFormulaArray Array(Array("1", "=DATE(2027;4;3)"), Array("2", "=1=1"), Array("3", "=1/4"), _
        Array("4", ""))
    Area("H1").NumberFormat = book.NumberFormats.getStandardFormat(2, book.CharLocale)
    Area("H2").NumberFormat = book.NumberFormats.getStandardFormat(1024, book.CharLocale)
    Set results = LensworkCleanRange(PlainJob(), "echo", "rows", LwExcelRange(Area("G1:H4")), LwExcelRange(Area("J1")))
    Expect "typed cells", Area("K2").String & "," & Area("K3").String & "," & Area("K4").String & "," & _
        Area("K5").String & results.errorMsg, "2027-04-03,true,0.25,"

    Area("H3").Formula = "=1/0"
    Expect "an error value", LensworkCleanRange(PlainJob(), "echo", "", Area("G1:H4"), Area("M1")).errorMsg, _
        "record 3, field 2 is an error value, such as #N/A"
    Expect "no range", Left(LensworkCleanRange(PlainJob(), "echo", "", Nothing, Area("M1")).errorMsg, 28), _
        "cannot read the source range"
    Area("H3").String = String(32768, "x")
    Expect "a long text", Left(LensworkCleanRange(PlainJob(), "echo", "", Area("G1:H4"), Area("M1")).errorMsg, 74), _
        "cannot write to the target range: record 3, field 2 is too long for a cell"
    Expect "the end of the sheet", LensworkCleanRange(PlainJob(), "echo", "", Area("A2:B4"), _
        Area("A1048575")).errorCode, LENSWORK_INVALID_INPUT
    Expect "nothing written", Area("M1").String, ""
    SayTally
    book.close True
End Sub

Private Function Area(ByVal address As String) As Object
    Set Area = mSheet.getCellRangeByName(address)
End Function
