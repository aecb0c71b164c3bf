' Says the error of each read of an output that was retrieved or mailed, and then does as the error says.
Option Explicit

Public Sub Main()
    Dim runner As Job, part As JobStep, jobId As Long
    Set runner = PlainJob()
    jobId = runner.StartArr("", "", "echo", Array("a" & vbTab & "b"), "")
    Say runner.getResultData(jobId, True).Count()
    Say runner.getResultData(jobId, True).errorMsg
    For Each part In runner.steps
        Say part.getResults(runner.DataServer, True).errorMsg
        runner.readAgain = True
        Say part.getResults(runner.DataServer, True).Count()
    Next

    Set runner = PlainJob()
    runner.Email = FromEnvironment("RECIPIENT")
    jobId = runner.StartArr("", "", "echo", Array("a" & vbTab & "b"), "")
    Say runner.getResultData(jobId, True).errorMsg
    runner.readAgain = True
    Say runner.getResultData(jobId, True).Count()
End Sub
