' Says what the client makes of each answer of the mock at URL. CASES has their names.
Option Explicit

Public Sub Main()
    Dim runner As Job, server As TransformServer, results As TransformedRecords, result As TransformedRecord
    Dim caseName As Variant, seen As String
    For Each caseName In Split(FromEnvironment("CASES"), ",")
        Set server = ServerAt(FromEnvironment("URL") & "/" & caseName)
        ' Text, as a script's arguments are.
        server.Timeout = CStr(0.5)
        Set runner = New Job
        runner.DataServer = server
        Set results = runner.getResultData(1, True)
        If Right(caseName, 5) = "-page" Then
            Say results.errorCode & " " & results.Count()
            Set results = runner.getResultData(1, True)
        End If
        seen = ""
        For Each result In results.Items
            seen = seen & " " & result.tabSepResult
        Next
        Say results.errorCode & " " & results.Count() & seen
    Next
End Sub
