Attribute VB_Name = "LensworkSheet"
' Worksheet ranges in and out. The objects are Excel's, bound late, so this compiles in any host.
Option Explicit

Private Const CELL_CHARACTERS As Long = 32767

' Runs a DSA on the rows of source, which has no header, and writes one output at target as LensworkWriteRange does.
' An empty stepName means the only output.
Public Function LensworkCleanRange(ByVal runner As Job, ByVal dsa As String, ByVal stepName As String, _
        ByVal source As Object, ByVal target As Object) As TransformedRecords
    Dim results As TransformedRecords, rows As Variant, jobId As Long, problem As String
    Set results = New TransformedRecords
    Set LensworkCleanRange = results

    On Error Resume Next
    rows = FilledRows(source)
    If Err.Number <> 0 Then problem = "cannot read the source range: " & Err.Description
    Err.Clear
    On Error GoTo 0
    If Len(problem) > 0 Then
        results.Fail LENSWORK_INVALID_INPUT, problem
        Exit Function
    End If

    jobId = runner.Start("Medium", "a worksheet range", dsa, rows, "")
    If runner.IsError Then
        results.Fail runner.errorCode, runner.errorMsg
        Exit Function
    End If
    Set results = runner.getResultStepData(jobId, stepName, True)
    Set LensworkCleanRange = results
    If results.IsError Then Exit Function
    problem = LensworkWriteRange(results, target)
    If Len(problem) > 0 Then results.Fail LENSWORK_INVALID_INPUT, problem & "; readAgain can still read job " & jobId
End Function

' Writes the fields' names and then the records, as text, down and right from the first cell of target.
' Returns why it could not, or else "".
Public Function LensworkWriteRange(ByVal results As TransformedRecords, ByVal target As Object) As String
    Dim table As Variant
    LensworkWriteRange = results.errorMsg
    If results.IsError Then Exit Function
    table = results.ToTable()
    On Error Resume Next
    WriteTexts table, target
    If Err.Number <> 0 Then LensworkWriteRange = "cannot write to the target range: " & Err.Description
    Err.Clear
End Function

' Without the empty rows at the end, so that a range may be larger than its data.
Private Function FilledRows(ByVal source As Object) As Variant
    Dim rows As Variant, size As Long
    If LwExcelRange(source).Areas.Count > 1 Then Err.Raise 5, "Lenswork", "it must be one block of cells"
    rows = LwCellValues(source)
    For size = UBound(rows) + 1 To 1 Step -1
        If Not IsBlank(rows(size - 1)) Then Exit For
    Next
    FilledRows = LwSlice(rows, 0, size)
End Function

Private Function IsBlank(ByRef values As Variant) As Boolean
    Dim i As Long
    IsBlank = False
    For i = 0 To UBound(values)
        If VarType(values(i)) <> vbEmpty And VarType(values(i)) <> vbString Then Exit Function
        If Len(values(i)) > 0 Then Exit Function
    Next
    IsBlank = True
End Function

Private Sub WriteTexts(ByRef table As Variant, ByVal target As Object)
    Dim block As Object, row As Long, column As Long
    For row = 0 To UBound(table, 1)
        For column = 0 To UBound(table, 2)
            If Len(table(row, column) & "") > CELL_CHARACTERS Then
                Err.Raise 5, "Lenswork", "record " & row & ", field " & (column + 1) & " is too long for a cell"
            End If
            ' A sheet swallows one leading apostrophe.
            If Left(table(row, column) & "", 1) = "'" Then table(row, column) = "'" & table(row, column)
        Next
    Next
    Set block = LwExcelRange(target).Cells(1, 1).Resize(UBound(table, 1) + 1, UBound(table, 2) + 1)
    ' Excel raises an error at the edge of the sheet, but LibreOffice stops there.
    If block.Rows.Count <= UBound(table, 1) Or block.Columns.Count <= UBound(table, 2) Then
        Err.Raise 5, "Lenswork", "the records do not fit in the rest of the sheet"
    End If
    ' In cells that are formatted as text, =1+1 is no formula and 007 no number.
    block.NumberFormat = "@"
    block.Value = table
End Sub
