' Times ROWS rows through the DSA echo of the server at URL. The script vb runs it.
Option Explicit

Private Const ROW_TEXT As String = "RES SMD 4K7 1% ""thick film"" 0603"

Public Sub Main()
    Dim warmUp As String
    warmUp = Timings(10)
    Say Timings(CLng(FromEnvironment("ROWS")))
End Sub

Private Function Timings(ByVal rowCount As Long) As String
    Dim runner As Job, results As TransformedRecords, result As TransformedRecord
    Dim lines As Variant, jobId As Long, began As Double, started As Double, i As Long
    lines = LwNewArray(rowCount)
    For i = 0 To rowCount - 1
        lines(i) = i & vbTab & ROW_TEXT
    Next
    Set runner = PlainJob()

    began = LwClock()
    jobId = runner.StartArr("High", "", "echo", lines, "")
    started = LwClock()
    If runner.IsError Then Err.Raise 5, "vb", runner.errorMsg

    Set results = runner.getResultData(jobId, True)
    If results.IsError Then Err.Raise 5, "vb", results.errorMsg
    i = 0
    For Each result In results.Items
        If StrComp(result.tabSepResult, lines(i), vbBinaryCompare) <> 0 Then Err.Raise 5, "vb", "row " & i & " differs"
        i = i + 1
    Next
    If i <> rowCount Then Err.Raise 5, "vb", i & " rows came back"
    Timings = "{""start"": " & Rounded(started - began) & ", ""read"": " & Rounded(LwClock() - started) & "}"
End Function

Private Function Rounded(ByVal seconds As Double) As String
    Rounded = LwNumberText(CDbl(CLng(seconds * 1000)) / 1000)
End Function
