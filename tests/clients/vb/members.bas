' What the conformance suite does not reach: the shapes of input, a caller's mistakes, and the other members.
Option Explicit

Private mJob As Job

Public Sub Main()
    Set mJob = PlainJob()
    Shapes
    Mistakes
    Lookups
    Jobs
    Reviews
    SayTally
End Sub

Private Sub Shapes()
#If VBScript Then
    Dim table(1, 1), lines(1), unsized()
#Else
    Dim table(5 To 6, -1 To 0) As Variant, lines(-3 To -2) As String, unsized() As String
#End If
    Dim top As Long, first As Long, records As Collection, i As Long
    top = LBound(table, 1)
    first = LBound(table, 2)
    table(top, first) = "a"
    table(top, first + 1) = 1
    table(top + 1, first) = "b"
    table(top + 1, first + 1) = Null
    lines(LBound(lines)) = "a|1"
    lines(UBound(lines)) = "b|" & Chr(0) & "c"
    mJob.separatorChar = "|"
    Expect "a table", Outcome(mJob.Start("", "", "echo", table, "")), "a|1,b|"
    Expect "any lower bound", Outcome(mJob.StartArr("LOW", "", "echo", lines, "")), "a|1,b|" & Chr(0) & "c"
    Expect "an array without a size", Outcome(mJob.StartArr("", "", "echo", unsized, "")), ""
    Expect "a table as lines", Outcome(mJob.StartArr("", "", "echo", table, "")), _
        "6 the list of lines is neither a Collection nor an array of one dimension"

    Set records = New Collection
    For i = 1 To 3
        records.Add Array(i, Replace(Space(30000), " ", "0123456789"))
    Next
    Expect "records in parts", Len(Outcome(mJob.Start("", "", "echo", records, ""))), 900008
End Sub

Private Sub Mistakes()
    Dim stray As Job, server As TransformServer
    Expect "no list", Outcome(mJob.Start("", "", "echo", "a", "")), _
        "6 the input is neither a Collection nor an array of one or two dimensions"
    Expect "Nothing", Outcome(mJob.Start("", "", "echo", Nothing, "")), _
        "6 the input is neither a Collection nor an array of one or two dimensions"
    Expect "lines as records", Outcome(mJob.Start("", "", "echo", Array(Array(1, 2), "a|b"), "")), _
        "6 record 2 is neither a Collection nor an array of one dimension; for separated lines, use StartArr"
    Expect "an object", Outcome(mJob.Start("", "", "echo", Array(Array(1, New Collection)), "")), _
        "6 record 1, field 2 is an object; pass its value"
    Expect "an array", Outcome(mJob.Start("", "", "echo", Array(Array(Array(1), 2)), "")), _
        "6 record 1, field 1 is not text, a number, a date or a Boolean"
    Expect "Null", Outcome(mJob.startDb("", "", "query", Array(1, Null, 3), "")), _
        "6 query parameter 2 is Null, which only a record's field can be"
#If VBScript Then
    Expect "half a pair", Outcome(mJob.StartArr("", "", "echo", Array(Unescaped("a|\ud83db")), "")), _
        Unescaped("a|\ufffdb")
#Else
    Expect "half a pair", Outcome(mJob.StartArr("", "", "echo", Array(Unescaped("a|\ud83db")), "")), _
        "6 a text has half a surrogate pair"
#End If
    mJob.StartArr "Urgent", "", "echo", Array(), ""
    Expect "no job after a failed start", mJob.Id & mJob.State & mJob.errorCode, "06"
    Set server = mJob.DataServer
    Expect "half a per", server.getVariable("RUNS", Array("supplier")).errorMsg, _
        "per needs a value after each parameter's name"
    Expect "a Null variable", server.setVariable("LABEL", Array(), Null).errorMsg, _
        "the value is Null, which only a record's field can be"
    mJob.planTime = "tomorrow"
    mJob.StartArr "", "", "echo", Array(), ""
    Expect "a plan time", mJob.errorCode, LENSWORK_INVALID_INPUT
    mJob.planTime = ""

    Set stray = New Job
    Expect "no server", stray.getResultData(1, True).errorMsg, "the job has no server; set its DataServer"
    Set server = ServerAt("ftp://127.0.0.1")
    Expect "a scheme", Left(server.getJob(1).errorMsg, 21), "the server's Url must"
    server.Url = "http://me:secret@127.0.0.1"
    Expect "a password", InStr(server.getJob(1).errorMsg, "secret") & server.getJob(1).errorCode, "06"
    server.Url = " " & FromEnvironment("URL") & "/"
    Expect "a slash", LwBooleanText(server.ping()), "true"
    server.Token = "secret" & vbLf
    Expect "a token", InStr(server.getJob(1).errorMsg, "secret") & server.getJob(1).errorCode, "06"
    server.Token = ""
    server.traceParent = "00" & vbCrLf & "Host: other"
    Expect "a traceparent", Left(server.getProcessMaps().errorMsg, 24), "the server's traceParent"
    server.traceParent = ""
    server.Timeout = 0
    Expect "a timeout", Left(server.getProcessMaps().errorMsg, 25), "the server's Timeout must"
End Sub

Private Sub Lookups()
    Dim results As TransformedRecords, table As Variant, found As Object, message As String
    Set results = mJob.getResultData(mJob.Start("", "", "echo", Array(Array(2, "b"), Array(1, Null), _
        Array(Null, "c")), ""), True)
    Expect "an integer is an id", results.Item(2).Item("TEXT").Value & results.RecordAt(2).Item(1).Value, "b1"
    Expect "NULL is no id", LwBooleanText(results.Exists("") Or results.Exists(Null) Or results.Exists(3)), "false"
    Expect "names", Listed(results.fieldNames), "id,text"
    table = results.ToTable()
    Expect "a table", table(0, 1) & table(3, 1) & LwBooleanText(IsEmpty(table(2, 1))), "textctrue"
    On Error Resume Next
    Set found = results.Item(1).Item("txt")
    message = Err.Description
    On Error GoTo 0
    Expect "a wrong field", message, "there is no field txt; the fields are id, text"
End Sub

Private Sub Jobs()
    Dim server As TransformServer, listedJob As Job, part As JobStep, jobId As Long, seen As String
    Set server = mJob.DataServer
    mJob.requestId = LwUniqueId()
    jobId = mJob.StartArr("", "again", "echo", Array("a|b"), "")
    Expect "a request id", mJob.StartArr("", "again", "echo", Array("a|b"), ""), jobId
    Expect "once", Outcome(jobId) & mJob.getResultData(jobId, True).errorCode, "a|b" & LENSWORK_RESULTS_ALREADY_RETRIEVED
    mJob.readAgain = True
    Expect "again", Outcome(jobId), "a|b"
    For Each part In mJob.steps
        Expect "a step", part.Name & part.State & part.rowsIn & part.rowsOut & part.rowsRejected, "rowsCompleted110"
    Next

    mJob.requestId = ""
    jobId = mJob.StartArr("", "bad", "split", Array("a|many"), "")
    Expect "a failure", mJob.getResultStepData(jobId, "in_stock", True).errorCode & mJob.State, "9Failed"
    Expect "its cause", LwBooleanText(InStr(mJob.failureMsg, "many") > 0), "true"
    Expect "its log", LwBooleanText(InStr(Listed(mJob.getLog(jobId).Items), "Z" & vbTab & "Error" & vbTab) > 0), "true"
    mJob.Cancel jobId
    Expect "a late cancel", mJob.errorCode, mJob.JOB_ALREADY_ENDED

    For Each listedJob In server.getJobs(2).Items
        seen = seen & listedJob.dsaName & ":" & listedJob.Description & ":" & (jobId - listedJob.Id) & " "
    Next
    Expect "the jobs", seen, "split:bad:0 echo:again:1 "
    Expect "parameters", Listed(server.getProcessMap("clean").paramNames) & _
        server.getProcessMap("query").queryParamCount, "category3"
    For Each part In server.getProcessMap("echo").outputSteps
        Expect "a step of no job", part.State & part.getResults(server, True).errorCode, LENSWORK_JOB_NOT_FOUND
    Next
End Sub

Private Sub Reviews()
    Dim server As TransformServer, found As LensworkReview, row As LensworkReviewRow, lines As Variant
    Dim jobId As Long, inPlace As Long, i As Long
    Set server = mJob.DataServer
    lines = LwNewArray(1001)
    For i = 0 To UBound(lines)
        lines(i) = (i + 1) & "|bolt|0"
    Next
    jobId = mJob.StartArr("", "", "checked", lines, "")
    Do While mJob.State = "Queued" Or mJob.State = "Running"
        LwPause 0.05
    Loop
    Expect "a waiting job", mJob.State, "WaitingForReview"

    For Each found In server.getReviews(1, False).Items
        Expect "the newest review", found.jobId, jobId
    Next
    Set found = server.getReview(jobId, "")
    For Each row In found.getRows(False).Items
        If row.rowNumber = inPlace + 1 And row.Item("id").Value = CStr(inPlace + 1) Then inPlace = inPlace + 1
    Next
    Expect "rows of two pages", inPlace, 1001

    Set row = found.getRow(1001)
    row.Edit Array("qty"), ""
    Expect "half a change", row.errorMsg, "the changes need a value after each field's name"
    row.Edit Array("qty", 1, "description", Array()), ""
    Expect "a wrong change", row.errorMsg, "change 2 is not text, a number, a date or a Boolean"
    row.Edit Array("qty", 7, "description", 0.5), ""
    Expect "numbers in an edit", row.errorMsg & row.record.tabSepResult, "1001" & vbTab & "0.5" & vbTab & "7"

    Set found = server.getReview(jobId, "chek")
    found.approveRest ""
    Set row = found.getRow(1)
    row.Approve ""
    Expect "a review that was not found", LwBooleanText(InStr(row.errorMsg, "`chek`") > 0) & found.errorCode, "true24"
End Sub

Private Function Outcome(ByVal jobId As Long) As String
    Dim results As TransformedRecords, result As TransformedRecord, joined As String
    Outcome = mJob.errorCode & " " & mJob.errorMsg
    If mJob.IsError Then Exit Function
    Set results = mJob.getResultData(jobId, True)
    For Each result In results.Items
        joined = joined & "," & result.tabSepResult
    Next
    Outcome = Mid(joined, 2) & results.errorMsg
End Function
