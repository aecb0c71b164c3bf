' The Lenswork client for VBScript. Generated from the VBA modules by tools/generate.py. Do not edit.

Class Job
' Starts jobs and reads their results. It follows the job that it last started, or that getJob found.
'
' No failure is raised: after a start, look at IsError.

' Drops control characters from the input, but not tabs, line breaks or the separator.
Public filterData
' Splits lines and joins tabSepResult. Empty means a tab.
Public separatorChar
' Addresses, or an FTP place's name, to which the results go. A read of them is then RESULTS_DELIVERED.
Public Email
Public ftp
' How text in the input writes numbers and dates, such as de_DE.
Public inputLocale
' What Job.planTime gives in the DSA, such as 2027-01-31T06:00:00Z. If empty, the time at which the job is accepted.
Public planTime
' A start with an id that was used before returns that job. If empty, each start has an id of its own.
Public requestId
' Reads results even if they were already retrieved, or delivered.
Public readAgain

Private mServer
Private mOutcome
Private mParamNames
Private mParamValues
Private mJobId
' The Job message that was last seen.
Private mJob
' The job and step, and then the id, of a read that was cut off: its last page may have been sent, and lost.
Private mBrokenRead

Private Sub Class_Initialize()
    filterData = False
    separatorChar = ""
    Email = ""
    ftp = ""
    inputLocale = ""
    planTime = ""
    requestId = ""
    readAgain = False
    clearParams
    mBrokenRead = Array()
    Prepare Nothing, New LensworkReply, Array()
End Sub

Public Property Get DataServer()
    Set DataServer = mServer
End Property

Public Property Set DataServer(ByVal server)
    Set mServer = server
End Property

Public Property Let DataServer(ByVal server)
    If IsObject(server) Then
        Set mServer = server
    ElseIf IsArray(server) Then
        Set mServer = server(0)
    Else
        Err.Raise 13, "Lenswork", "a job's DataServer must be a TransformServer"
    End If
End Property

Public Property Get IsError()
    IsError = (mOutcome.Code <> 0)
End Property

Public Property Get errorCode()
    errorCode = mOutcome.Code
End Property

Public Property Get errorMsg()
    errorMsg = mOutcome.Message
End Property

' Sets a parameter of the DSA, for every later start.
Public Sub setParam(ByVal paramName, ByVal paramValue)
    Dim place
    place = 0
    For place = 0 To UBound(mParamNames)
        If StrComp(mParamNames(place), paramName, 0) = 0 Then Exit For
    Next
    If place > UBound(mParamNames) Then
        ReDim Preserve mParamNames(place)
        ReDim Preserve mParamValues(place)
    End If
    mParamNames(place) = paramName
    mParamValues(place) = LensworkValues.LwValueOf(paramValue)
End Sub

Public Sub clearParams()
    mParamNames = Array()
    mParamValues = Array()
End Sub

' Starts a job on records, and returns its id, or 0 on an error.
' records is a Collection or array of Collections or arrays of fields, or an array of rows and columns.
Public Function Start(ByVal priority, ByVal jobDescription, ByVal dsa, _
        ByRef records, ByVal locale)
    Dim rows, options, problem
    options = "": problem = ""
    problem = LensworkInput.LwEncodeRecords(records, Len(inputLocale) > 0, rows)
    If IsReady(problem, priority, jobDescription, dsa, locale, options) Then StartOn options, rows, True
    Start = mJobId
End Function

' The same for an array or Collection of separated lines.
Public Function StartArr(ByVal priority, ByVal jobDescription, ByVal dsa, _
        ByRef lines, ByVal locale)
    Dim rows, options, problem
    options = "": problem = ""
    problem = LensworkInput.LwEncodeLines(lines, Len(inputLocale) > 0, rows)
    If IsReady(problem, priority, jobDescription, dsa, locale, options) Then
        DropDoubtfulLines dsa, rows, LensworkInput.LwDoubtfulLineCount(lines, rows)
        If mOutcome.Code = 0 Then StartOn options, rows, False
    End If
    StartArr = mJobId
End Function

' The same for the parameters of the DSA's query.
Public Function startDb(ByVal priority, ByVal jobDescription, ByVal dsa, _
        ByRef queryParams, ByVal locale)
    Dim values, options, problem
    options = "": problem = ""
    problem = LensworkInput.LwEncodeTexts(queryParams, "query parameter", False, values)
    If IsReady(problem, priority, jobDescription, dsa, locale, options) Then
        Set mOutcome = LensworkCalls.LwCall(mServer, LensworkWire.LwStartDbRequest(options, LensworkJson.LwJsonList(values)))
        mJobId = CLng(LensworkWire.LwStartDbResponse_JobId(mOutcome.Body))
    End If
    startDb = mJobId
End Function

' The only output of a completed job.
Public Function getResultData(ByVal jobId, ByVal WaitForResults)
    Set getResultData = getResultStepData(jobId, "", WaitForResults)
End Function

' One output, as soon as that step has completed.
Public Function getResultStepData(ByVal jobId, ByVal stepName, _
        ByVal WaitForResults)
    Dim results, readKey, readId
    readKey = "": readId = ""
    readKey = jobId & "/" & stepName
    readId = LensworkJson.LwMember(mBrokenRead, readKey, LensworkPlatform.LwUniqueId())
    Set results = LensworkResults.LwReadResults(mServer, jobId, stepName, WaitForResults, readAgain, readId)
    If results.errorCode = LENSWORK_UNAVAILABLE Or results.errorCode = LENSWORK_OVERLOADED Then
        mBrokenRead = Array(readKey, readId)
    End If
    If Not results.IsError Then mBrokenRead = Array()
    Set getResultStepData = results
End Function

' Stops a job, or gives up its pending deliveries.
Public Sub Cancel(ByVal jobId)
    Set mOutcome = LensworkCalls.LwCall(mServer, LensworkWire.LwCancelJobRequest(jobId))
End Sub

' Lets a job go on from the step at which it failed or was cancelled, or tries its failed deliveries again.
' The call is sent once, since a repeat could run that step twice. After UNAVAILABLE it may have been done.
Public Sub Retry(ByVal jobId)
    Set mOutcome = LensworkCalls.LwCallOnceReachable(mServer, LensworkWire.LwRetryJobRequest(jobId))
End Sub

' Deletes a job that has ended, with its input, results, log, reviews and children.
' The call is sent once, since a repeat would not find the job. After UNAVAILABLE it may have been done.
Public Sub Delete(ByVal jobId)
    Set mOutcome = LensworkCalls.LwCallOnceReachable(mServer, LensworkWire.LwDeleteJobRequest(jobId))
    If mOutcome.Code = 0 And CLng(jobId) = mJobId Then mJob = Array()
End Sub

' Of String: the time in UTC, the level, the step and the message, separated by tabs.
Public Function getLog(ByVal jobId)
    Dim reply, found, entries, i
    i = 0
    Set found = New Collection
    Set reply = LensworkCalls.LwCall(mServer, LensworkWire.LwGetJobLogRequest(jobId))
    entries = LensworkWire.LwGetJobLogResponse_Entries(reply.Body)
    For i = 0 To UBound(entries)
        found.Add LensworkWire.LwLogEntry_Time(entries(i)) & vbTab & LensworkValues.LwEnumWord(LensworkWire.LwLogEntry_Level(entries(i)), "LOG_LEVEL_") & _
            vbTab & LensworkWire.LwLogEntry_Step(entries(i)) & vbTab & LensworkWire.LwLogEntry_Message(entries(i))
    Next
    Set getLog = LensworkResults.LwListOf(reply, found)
End Function

Public Property Get Id()
    Id = mJobId
End Property

Public Property Get dsaName()
    If UBound(mJob) < 0 Then Refresh
    dsaName = LensworkWire.LwJob_Dsa(mJob)
End Property

Public Property Get Description()
    If UBound(mJob) < 0 Then Refresh
    Description = LensworkWire.LwJob_Description(mJob)
End Property

' Queued, Running, WaitingForReview, Completed, Failed or Cancelled.
Public Property Get State()
    If Not HasCompleted() Then Refresh
    State = LensworkValues.LwEnumWord(LensworkWire.LwJob_State(mJob), "JOB_STATE_")
End Property

' Also true for a job that failed or was cancelled, but not for one that waits for a review.
Public Property Get IsDone()
    If Not HasCompleted() Then Refresh
    IsDone = HasEnded()
End Property

' Why the job failed or was cancelled.
Public Property Get failureMsg()
    If Not HasCompleted() Then Refresh
    failureMsg = LensworkWire.LwJobError_Message(LensworkWire.LwJob_Error(mJob))
End Property

Public Property Get isResultsRetrieved()
    If Not LensworkWire.LwJob_ResultsRetrieved(mJob) Then Refresh
    isResultsRetrieved = LensworkWire.LwJob_ResultsRetrieved(mJob)
End Property

' Of JobStep.
Public Property Get steps()
    Dim found, messages, made, i
    i = 0
    If Not HasCompleted() Then Refresh
    Set found = New Collection
    messages = LensworkWire.LwJob_Steps(mJob)
    For i = 0 To UBound(messages)
        Set made = New LensworkJobStep
        made.PrepareForJob Me, messages(i)
        found.Add made
    Next
    steps = found.Items
End Property

' Of LensworkDelivery. They go on after the job has completed, so the server is always asked.
Public Property Get deliveries()
    Dim found, messages, made, i
    i = 0
    Refresh
    Set found = New Collection
    messages = LensworkWire.LwJob_Deliveries(mJob)
    For i = 0 To UBound(messages)
        Set made = New LensworkDelivery
        made.Prepare messages(i)
        found.Add made
    Next
    deliveries = found.Items
End Property

Public Sub Prepare(ByVal server, ByVal outcome, ByRef jobMessage)
    Set mServer = server
    Set mOutcome = outcome
    mJob = jobMessage
    mJobId = CLng(LensworkWire.LwJob_Id(jobMessage))
End Sub

' The only state that is final: a job that failed or was cancelled can be retried.
Private Function HasCompleted()
    HasCompleted = (LensworkWire.LwJob_State(mJob) = "JOB_STATE_COMPLETED")
End Function

Private Function HasEnded()
    Dim seen
    seen = ""
    seen = LensworkWire.LwJob_State(mJob)
    HasEnded = (seen = "JOB_STATE_COMPLETED" Or seen = "JOB_STATE_FAILED" Or seen = "JOB_STATE_CANCELLED")
End Function

Private Sub Refresh()
    If mJobId = 0 Then Exit Sub
    Set mOutcome = LensworkCalls.LwCall(mServer, LensworkWire.LwGetJobRequest(mJobId, 0))
    If mOutcome.Code = 0 Then mJob = LensworkWire.LwGetJobResponse_Job(mOutcome.Body)
End Sub

' An empty line is a row only to a DSA of one field. For any other, those at the end were not meant.
Private Sub DropDoubtfulLines(ByVal dsa, ByRef rows, ByVal doubtful)
    Dim fields
    If doubtful = 0 Then Exit Sub
    Set mOutcome = LensworkCalls.LwCall(mServer, LensworkWire.LwGetDsaRequest(dsa))
    fields = LensworkWire.LwDsa_InputFields(LensworkWire.LwGetDsaResponse_Dsa(mOutcome.Body))
    If UBound(fields) > 0 Then rows = LensworkArrays.LwSlice(rows, 0, UBound(rows) + 1 - doubtful)
End Sub

Private Sub StartOn(ByVal options, ByRef rows, ByVal areRecords)
    Dim jobId
    jobId = 0
    Set mOutcome = LensworkStart.LwStartRows(mServer, options, rows, areRecords, jobId)
    mJobId = jobId
End Sub

' Forgets the last job. Then either sets the options of the next, or keeps what is wrong as the job's error.
Private Function IsReady(ByVal problem, ByVal priority, ByVal jobDescription, _
        ByVal dsa, ByVal locale, ByRef options)
    Dim priorityName, params, startId
    priorityName = "": params = "": startId = ""
    If Len(problem) = 0 Then problem = EncodePriority(priority, priorityName)
    If Len(problem) = 0 Then problem = EncodeParams(params)
    IsReady = (Len(problem) = 0)
    If Len(problem) > 0 Then
        Prepare mServer, LensworkCalls.LwFailure(LENSWORK_INVALID_INPUT, problem), Array()
        Exit Function
    End If
    Prepare mServer, New LensworkReply, Array()
    If Len(requestId) > 0 Then startId = requestId Else startId = LensworkPlatform.LwUniqueId()
    options = LensworkWire.LwNewJobOptions(dsa, priorityName, jobDescription, locale, params, separatorChar, filterData, _
        Email, ftp, startId, inputLocale, planTime, Null)
End Function

Private Function EncodePriority(ByVal priority, ByRef priorityName)
    EncodePriority = ""
    ' Under Turkish settings, LCase may take the dot off an i.
    Select Case LCase(Replace(priority, "I", "i"))
        Case "low"
            priorityName = "PRIORITY_LOW"
        Case "medium", ""
            priorityName = "PRIORITY_MEDIUM"
        Case "high"
            priorityName = "PRIORITY_HIGH"
        Case Else
            EncodePriority = "the priority """ & priority & """ is not Low, Medium or High"
    End Select
End Function

Private Function EncodeParams(ByRef json)
    Dim members, valueJson, problem, i
    members = "": valueJson = "": problem = "": i = 0
    For i = 0 To UBound(mParamNames)
        problem = LensworkInput.LwEncodeValue(mParamValues(i), False, valueJson)
        If Len(problem) > 0 Then
            EncodeParams = "the parameter " & mParamNames(i) & " " & problem
            Exit Function
        End If
        members = members & "," & LensworkJson.LwJsonText(mParamNames(i)) & ":" & valueJson
    Next
    json = "{" & Mid(members, 2) & "}"
    EncodeParams = ""
End Function

' The rest of this file is generated from proto/ by tools/generate.py.

Public Property Get JOB_NOT_COMPLETED()
    JOB_NOT_COMPLETED = LENSWORK_JOB_NOT_COMPLETED
End Property

Public Property Get JOB_NOT_FOUND()
    JOB_NOT_FOUND = LENSWORK_JOB_NOT_FOUND
End Property

Public Property Get DSA_NOT_FOUND()
    DSA_NOT_FOUND = LENSWORK_DSA_NOT_FOUND
End Property

Public Property Get STEP_NOT_FOUND()
    STEP_NOT_FOUND = LENSWORK_STEP_NOT_FOUND
End Property

Public Property Get MULTIPLE_OUTPUTS()
    MULTIPLE_OUTPUTS = LENSWORK_MULTIPLE_OUTPUTS
End Property

Public Property Get INVALID_INPUT()
    INVALID_INPUT = LENSWORK_INVALID_INPUT
End Property

Public Property Get RESULTS_ALREADY_RETRIEVED()
    RESULTS_ALREADY_RETRIEVED = LENSWORK_RESULTS_ALREADY_RETRIEVED
End Property

Public Property Get RESULTS_DELIVERED()
    RESULTS_DELIVERED = LENSWORK_RESULTS_DELIVERED
End Property

Public Property Get JOB_FAILED()
    JOB_FAILED = LENSWORK_JOB_FAILED
End Property

Public Property Get JOB_CANCELLED()
    JOB_CANCELLED = LENSWORK_JOB_CANCELLED
End Property

Public Property Get INTERRUPTED()
    INTERRUPTED = LENSWORK_INTERRUPTED
End Property

Public Property Get LIMIT_EXCEEDED()
    LIMIT_EXCEEDED = LENSWORK_LIMIT_EXCEEDED
End Property

Public Property Get REQUEST_ID_REUSED()
    REQUEST_ID_REUSED = LENSWORK_REQUEST_ID_REUSED
End Property

Public Property Get DSA_INVALID()
    DSA_INVALID = LENSWORK_DSA_INVALID
End Property

Public Property Get JOB_ALREADY_ENDED()
    JOB_ALREADY_ENDED = LENSWORK_JOB_ALREADY_ENDED
End Property

Public Property Get UNAVAILABLE()
    UNAVAILABLE = LENSWORK_UNAVAILABLE
End Property

Public Property Get PERMISSION_DENIED()
    PERMISSION_DENIED = LENSWORK_PERMISSION_DENIED
End Property

Public Property Get INTERNAL()
    INTERNAL = LENSWORK_INTERNAL
End Property

Public Property Get UNAUTHENTICATED()
    UNAUTHENTICATED = LENSWORK_UNAUTHENTICATED
End Property

Public Property Get UPLOAD_NOT_FOUND()
    UPLOAD_NOT_FOUND = LENSWORK_UPLOAD_NOT_FOUND
End Property

Public Property Get CALL_NOT_FOUND()
    CALL_NOT_FOUND = LENSWORK_CALL_NOT_FOUND
End Property

Public Property Get JOB_NOT_ENDED()
    JOB_NOT_ENDED = LENSWORK_JOB_NOT_ENDED
End Property

Public Property Get VARIABLE_NOT_FOUND()
    VARIABLE_NOT_FOUND = LENSWORK_VARIABLE_NOT_FOUND
End Property

Public Property Get REVIEW_NOT_FOUND()
    REVIEW_NOT_FOUND = LENSWORK_REVIEW_NOT_FOUND
End Property

Public Property Get REVIEW_CONFLICT()
    REVIEW_CONFLICT = LENSWORK_REVIEW_CONFLICT
End Property

Public Property Get REVIEW_CLOSED()
    REVIEW_CLOSED = LENSWORK_REVIEW_CLOSED
End Property

Public Property Get OVERLOADED()
    OVERLOADED = LENSWORK_OVERLOADED
End Property
End Class

Class LensworkJobStep
' A step of a job, as it was when the job's steps were read, or of a DSA in the catalogue.

' The Job that gave this step, for its readAgain. It may since have started another job.
Private mOwner
Private mJobId
Private mStep
Private mName
Private mIsOutput
Private mFieldNames

Public Property Get Name()
    Name = mName
End Property

Public Property Get isOutputStep()
    isOutputStep = mIsOutput
End Property

Public Property Get isCompleted()
    isCompleted = (LensworkWire.LwJobStep_State(mStep) = "STEP_STATE_COMPLETED")
End Property

' Pending, Running, Waiting, Completed, Failed, Cancelled or Skipped; "" in the catalogue.
Public Property Get State()
    State = LensworkValues.LwEnumWord(LensworkWire.LwJobStep_State(mStep), "STEP_STATE_")
End Property

Public Property Get rowsIn()
    rowsIn = LensworkWire.LwJobStep_RowsIn(mStep)
End Property

Public Property Get rowsOut()
    rowsOut = LensworkWire.LwJobStep_RowsOut(mStep)
End Property

Public Property Get rowsRejected()
    rowsRejected = LensworkWire.LwJobStep_RowsRejected(mStep)
End Property

' Only in the catalogue.
Public Property Get fieldNames()
    fieldNames = LensworkArrays.LwCollectionOf(mFieldNames).Items
End Property

Public Function getResults(ByVal server, ByVal WaitForResults)
    Dim results
    If mJobId = 0 Then
        Set results = New LensworkTransformedRecords
        results.Fail LENSWORK_JOB_NOT_FOUND, "the step " & mName & " is from the catalogue; take it from a job's steps"
    Else
        Set results = LensworkResults.LwReadResults(server, mJobId, mName, WaitForResults, mOwner.readAgain, LensworkPlatform.LwUniqueId())
    End If
    Set getResults = results
End Function

Public Sub PrepareForJob(ByVal owner, ByRef stepMessage)
    PrepareForCatalogue LensworkWire.LwJobStep_Name(stepMessage), LensworkWire.LwJobStep_IsOutput(stepMessage), Array()
    Set mOwner = owner
    mJobId = owner.Id
    mStep = stepMessage
End Sub

Public Sub PrepareForCatalogue(ByVal stepName, ByVal isOutput, ByRef fields)
    mJobId = 0
    mStep = Array()
    mName = stepName
    mIsOutput = isOutput
    mFieldNames = LensworkResults.LwFieldNames(fields)
End Sub
End Class

Dim LensworkArrays
Set LensworkArrays = New LensworkArraysModule
Class LensworkArraysModule
' Arrays from 0, made of whatever holds a caller's values, and Collections made of them.

Public Function LwNewArray(ByVal size)
    Dim values
    If size = 0 Then
        values = Array()
    Else
        ReDim values(size - 1)
    End If
    LwNewArray = values
End Function

Public Function LwSlice(ByRef values, ByVal first, ByVal size)
    Dim part, i
    i = 0
    part = LwNewArray(size)
    For i = 0 To size - 1
        part(i) = values(first + i)
    Next
    LwSlice = part
End Function

Public Function LwCollectionOf(ByRef values)
    Dim gathered, i
    i = 0
    Set gathered = New Collection
    For i = 0 To UBound(values)
        gathered.Add values(i)
    Next
    Set LwCollectionOf = gathered
End Function

' Returns False unless list is a Collection or an array of one dimension.
Public Function LwElementsOf(ByRef list, ByRef elements)
    Dim holder
    LwElementsOf = False
    If IsObject(list) Then
        Set holder = list
        On Error Resume Next
        elements = holder.Items
        LwElementsOf = (Err.Number = 0)
        Err.Clear
    ElseIf IsArray(list) Then
        If LwExtent(list, 2) >= 0 Then Exit Function
        elements = CopyOf(list, LwExtent(list, 1))
        LwElementsOf = True
    End If
End Function

' In LibreOffice, a Collection's own Count overflows above 32,767.
Public Function LwCountOf(ByVal gathered)
    LwCountOf = gathered.Count
End Function

' How many places an array has in a dimension, or -1 if it has no such dimension.
Public Function LwExtent(ByRef values, ByVal dimension)
    LwExtent = -1
    On Error Resume Next
    LwExtent = UBound(values, dimension) - LBound(values, dimension) + 1
    Err.Clear
End Function

Private Function CopyOf(ByRef list, ByVal size)
    Dim values, element, i
    i = 0
    ' For Each fails on an array that was never given a size.
    If size <= 0 Then
        values = Array()
    Else
        ReDim values(size - 1)
        For Each element In list
            If IsObject(element) Then Set values(i) = element Else values(i) = element
            i = i + 1
        Next
    End If
    CopyOf = values
End Function
End Class

Dim LensworkCalls
Set LensworkCalls = New LensworkCallsModule
Class LensworkCallsModule
' Sends the requests of LensworkWire, and repeats them while the server is unavailable or overloaded.

Public Function LwFailure(ByVal errorNumber, ByVal cause)
    Dim reply
    Set reply = New LensworkReply
    reply.Code = errorNumber
    reply.Message = cause
    Set LwFailure = reply
End Function

' Only for requests that are safe to repeat.
Public Function LwCall(ByVal server, ByRef request)
    Set LwCall = Repeated(server, request, LensworkPlatform.LwClock())
End Function

' Waits until the server answers, and then makes one try at a request that is not safe to repeat.
' One that is refused as OVERLOADED does not count, since nothing of it was done.
Public Function LwCallOnceReachable(ByVal server, ByRef request)
    Dim reply, since
    since = 0
    since = LensworkPlatform.LwClock()
    Do
        Set reply = Repeated(server, LensworkWire.LwGetServerInfoRequest(), since)
        If reply.Code <> 0 Then Exit Do
        Set reply = LwCallOnce(server, request)
        If reply.Code <> LENSWORK_OVERLOADED Then Exit Do
    Loop While LwBackOff(server, since, reply.RetryAfter)
    Set LwCallOnceReachable = reply
End Function

Public Function LwCallOnce(ByVal server, ByRef request)
    Dim problem, address, answer, status
    problem = "": address = "": answer = "": status = 0
    problem = ProblemWith(server)
    If Len(problem) > 0 Then
        Set LwCallOnce = LwFailure(LENSWORK_INVALID_INPUT, problem)
        Exit Function
    End If

    address = FullUrl(server.Url)
    status = LensworkPlatform.LwPost(address & request(0), server.Token, server.traceParent, LensworkJson.LwEscapeControls(request(1)), _
        server.Timeout, answer)
    If status = 0 Then
        Set LwCallOnce = LwFailure(LENSWORK_UNAVAILABLE, "cannot reach " & address & ": " & answer)
    Else
        Set LwCallOnce = ReplyOf(address, status, answer)
    End If
End Function

' Pauses before another try, for longer as time goes by. Returns False if the timeout allows none.
Public Function LwBackOff(ByVal server, ByVal since, _
        ByVal leastSeconds)
    Dim waited, remaining, seconds, asked
    waited = 0: remaining = 0: seconds = 0: asked = 0
    waited = LensworkPlatform.LwClock() - since
    remaining = server.Timeout - waited
    LwBackOff = (remaining > leastSeconds)
    If remaining <= leastSeconds Then Exit Function
    seconds = 0.05 + Abs(waited) / 2
    If seconds > 5 Then seconds = 5
    ' The clock's last digits keep callers from all coming back at once. Rnd would disturb the host's sequence.
    asked = leastSeconds * (1 + (since * 37 - Int(since * 37)) / 4)
    If seconds < asked Then seconds = asked
    If seconds > remaining Then seconds = remaining
    LensworkPlatform.LwPause seconds
End Function

Private Function Repeated(ByVal server, ByRef request, _
        ByVal since)
    Dim reply
    Do
        Set reply = LwCallOnce(server, request)
        If reply.Code <> LENSWORK_UNAVAILABLE And reply.Code <> LENSWORK_OVERLOADED Then Exit Do
    Loop While LwBackOff(server, since, reply.RetryAfter)
    Set Repeated = reply
End Function

Private Function ReplyOf(ByVal address, ByVal status, ByVal answer)
    Dim reply, parsed, errorNumber
    errorNumber = 0
    If Not LensworkJson.LwParseJson(answer, parsed) Then parsed = Empty

    If status = 200 And Not IsEmpty(parsed) Then
        Set reply = New LensworkReply
        reply.Body = parsed
    Else
        If Not IsEmpty(parsed) Then errorNumber = NumberOfError(parsed)
        If errorNumber > 0 Then
            Set reply = LwFailure(errorNumber, LensworkJson.LwMember(parsed, "message", ""))
            reply.RetryAfter = LensworkValues.LwNumberOf(LensworkJson.LwMember(parsed, "retryAfter", "0"))
        ElseIf status = 200 Or status = 408 Or status = 429 Or status >= 502 Then
            ' The answer was cut short, or a proxy is waiting for the server too.
            Set reply = LwFailure(LENSWORK_UNAVAILABLE, address & " gave no whole answer (HTTP " & status & ")")
        Else
            Set reply = LwFailure(LENSWORK_INTERNAL, address & " answered HTTP " & status & _
                ", and not as a Lenswork server does; check the Url, and any proxy on the way")
        End If
    End If
    Set ReplyOf = reply
End Function

' 0 for the JSON of some other server, whose members may be anything.
Private Function NumberOfError(ByRef parsed)
    NumberOfError = 0
    On Error Resume Next
    NumberOfError = CLng(LensworkJson.LwMember(parsed, "number", 0))
    Err.Clear
End Function

Private Function ProblemWith(ByVal server)
    Dim address, seconds
    address = "": seconds = 0
    ProblemWith = ""
    If server Is Nothing Then
        ProblemWith = "the job has no server; set its DataServer"
        Exit Function
    End If
    address = FullUrl(server.Url)
    If IsNumeric(server.Timeout) Then seconds = CDbl(server.Timeout)
    ' None is repeated in its message, since a secret may have been put in the wrong place.
    If InStr(address, "://") = 0 Or Not HasOnly(address, ":/[]%") Then
        ProblemWith = "the server's Url must be host:port, http://host:port or https://host:port"
    ElseIf Not HasOnly(server.Token, "+/=") Then
        ProblemWith = "the server's Token has a space, a line break or another character that no token has"
    ElseIf Not HasOnly(server.traceParent, "") Then
        ProblemWith = "the server's traceParent has a space, a line break or another character that none has"
    ElseIf seconds <= 0 Or seconds > 2000000 Then
        ProblemWith = "the server's Timeout must be more than 0 and at most " & 2000000 & " seconds"
    End If
End Function

' Returns "" for a scheme other than http and https.
Private Function FullUrl(ByVal given)
    Dim address, scheme
    address = "": scheme = ""
    address = Trim(given)
    If InStr(address, "://") = 0 Then address = "http://" & address
    scheme = LCase(Left(address, InStr(address, "://") - 1))
    Do While Right(address, 1) = "/"
        address = Left(address, Len(address) - 1)
    Loop
    If scheme = "http" Or scheme = "https" Then FullUrl = address Else FullUrl = ""
End Function

Private Function HasOnly(ByVal text, ByVal punctuation)
    Dim allowed, i
    allowed = "": i = 0
    allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~" & punctuation
    HasOnly = True
    For i = 1 To Len(text)
        If InStr(1, allowed, Mid(text, i, 1), 0) = 0 Then HasOnly = False
    Next
End Function
End Class

Class LensworkDecision
' What someone has decided about some rows of a review, even if it was changed later.

Private mDecision

Public Property Get revision()
    revision = CLng(LensworkWire.LwDecision_Revision(mDecision))
End Property

' Approved or Rejected, or Undecided if it takes an earlier one back.
Public Property Get verdict()
    verdict = LensworkValues.LwEnumWord(LensworkWire.LwDecision_Verdict(mDecision), "VERDICT_")
End Property

' "" if the deadline has decided.
Public Property Get reviewer()
    reviewer = LensworkWire.LwDecision_Reviewer(mDecision)
End Property

Public Property Get note()
    note = LensworkWire.LwDecision_Note(mDecision)
End Property

' As in 2027-01-31T06:00:00Z.
Public Property Get decisionTime()
    decisionTime = LensworkWire.LwDecision_Time(mDecision)
End Property

' Of String: the first and the last number of each run of rows, as in "3-7" or "9-9".
Public Property Get rowRanges()
    Dim found, runs, i
    i = 0
    Set found = New Collection
    runs = LensworkWire.LwDecision_Rows(mDecision)
    For i = 0 To UBound(runs)
        found.Add CLng(LensworkWire.LwRowRange_First(runs(i))) & "-" & CLng(LensworkWire.LwRowRange_Last(runs(i)))
    Next
    rowRanges = found.Items
End Property

' Of TransformedField.
Public Property Get edits()
    Dim found, messages, made, i
    i = 0
    Set found = New Collection
    messages = LensworkWire.LwDecision_Edits(mDecision)
    For i = 0 To UBound(messages)
        Set made = New LensworkTransformedField
        made.Prepare LensworkWire.LwEdit_Field(messages(i)), LensworkWire.LwEdit_Value(messages(i)), Not LensworkWire.LwEdit_HasValue(messages(i))
        found.Add made
    Next
    edits = found.Items
End Property

Public Sub Prepare(ByRef decisionMessage)
    mDecision = decisionMessage
End Sub
End Class

Class LensworkDelivery
' A mail or an upload of files, as it was when the job's deliveries were read.

Private mDelivery

' "" for the job's own Email or ftp, which sends all outputs.
Public Property Get stepName()
    stepName = LensworkWire.LwDelivery_Step(mDelivery)
End Property

' Pending, Delivered, Failed or Skipped.
Public Property Get State()
    State = LensworkValues.LwEnumWord(LensworkWire.LwDelivery_State(mDelivery), "DELIVERY_STATE_")
End Property

' Of String, if it is a mail.
Public Property Get recipients()
    recipients = LensworkArrays.LwCollectionOf(LensworkWire.LwDelivery_Email(mDelivery)).Items
End Property

' The place's name, if it is an upload.
Public Property Get ftp()
    ftp = LensworkWire.LwDelivery_Ftp(mDelivery)
End Property

' Of String, once it has been tried.
Public Property Get fileNames()
    fileNames = LensworkArrays.LwCollectionOf(LensworkWire.LwDelivery_Files(mDelivery)).Items
End Property

Public Property Get attempts()
    attempts = LensworkWire.LwDelivery_Attempts(mDelivery)
End Property

' Why the last try failed.
Public Property Get failureMsg()
    failureMsg = LensworkWire.LwDelivery_Error(mDelivery)
End Property

' Whether a try was cut off when it may have succeeded.
Public Property Get mayBeRepeated()
    mayBeRepeated = LensworkWire.LwDelivery_MayBeRepeated(mDelivery)
End Property

Public Sub Prepare(ByRef deliveryMessage)
    mDelivery = deliveryMessage
End Sub
End Class

Class LensworkIndex
' Internal: finds a row by its id in constant time.
'
' A Collection's keys ignore case, and Scripting.Dictionary is only on Windows, so this is a hash table of its own.
' Ids that differ only in case or outer spaces share a chain, in the order of their rows. Rows count from 1.

Private mIds
Private mFirstOfChain
Private mNextOfRow
Private mChains
' Wine 8 has no AscW, and its UCase knows only ASCII. There, a character's number is its place among those seen so
' far, found by InStr, which can ignore any letter's case.
Private mIsOldWine
Private mSeen

Public Sub Prepare(ByVal rowCount)
    mIds = LensworkArrays.LwNewArray(rowCount + 1)
    mNextOfRow = LensworkArrays.LwNewArray(rowCount + 1)
    mChains = 2 * rowCount + 1
    mFirstOfChain = LensworkArrays.LwNewArray(mChains)
    mSeen = ""
    On Error Resume Next
    mIsOldWine = True
    mIsOldWine = (AscW("A") <> 65)
    Err.Clear
End Sub

Public Sub Add(ByVal id, ByVal row)
    Dim chain, other, previous
    chain = 0: other = 0: previous = 0
    chain = ChainOf(UCase(Trim(id)))
    other = mFirstOfChain(chain)
    Do While other > 0
        If StrComp(mIds(other), id, 0) = 0 Then Exit Sub
        previous = other
        other = mNextOfRow(other)
    Loop
    If previous > 0 Then mNextOfRow(previous) = row Else mFirstOfChain(chain) = row
    mIds(row) = id
End Sub

' The first row with exactly that id, or else the first that differs only in case and outer spaces, or else 0.
Public Function Find(ByVal id)
    Dim folded, row, similar
    folded = "": row = 0: similar = 0
    folded = UCase(Trim(id))
    row = mFirstOfChain(ChainOf(folded))
    Do While row > 0
        If StrComp(mIds(row), id, 0) = 0 Then
            Find = row
            Exit Function
        ElseIf similar = 0 Then
            If AreAlike(UCase(Trim(mIds(row))), folded) Then similar = row
        End If
        row = mNextOfRow(row)
    Loop
    Find = similar
End Function

Private Function AreAlike(ByVal folded, ByVal other)
    AreAlike = (StrComp(folded, other, 0) = 0)
    If mIsOldWine Then AreAlike = (Len(folded) = Len(other) And InStr(1, "." & folded, "." & other, 1) = 1)
End Function

Private Function ChainOf(ByVal folded)
    Dim hash, code, i
    hash = 0: code = 0: i = 0
    For i = 1 To Len(folded)
        If mIsOldWine Then
            code = InStr(1, mSeen, Mid(folded, i, 1), 1)
            If code = 0 Then
                mSeen = mSeen & Mid(folded, i, 1)
                code = Len(mSeen)
            End If
        Else
            code = AscW(Mid(folded, i, 1)) And 65535
        End If
        ' The prime is small enough for the next product to fit a Long.
        hash = (hash * 127 + code) Mod 16000057
    Next
    ChainOf = hash Mod mChains
End Function
End Class

Dim LensworkInput
Set LensworkInput = New LensworkInputModule
Class LensworkInputModule
' A caller's input as JSON, one piece for each row. All of it is checked before any is sent.
'
' Each function returns what is wrong with the input, or else "".

' data holds a list of fields for each record, or is an array of rows and columns.
Public Function LwEncodeRecords(ByRef data, ByVal hasLocale, ByRef encoded)
    Dim records, fields, size, i, json, problem
    size = 0: i = 0: json = "": problem = ""
    LwEncodeRecords = ""
    If IsTable(data) Then
        records = LwRowsOf(data)
        size = FilledRowCount(records)
    ElseIf LensworkArrays.LwElementsOf(data, records) Then
        size = GivenCount(data, records)
    Else
        LwEncodeRecords = "the input is neither a Collection nor an array of one or two dimensions"
        Exit Function
    End If

    encoded = LensworkArrays.LwNewArray(size)
    For i = 0 To size - 1
        If LensworkArrays.LwElementsOf(records(i), fields) Then
            problem = EncodeRecord(fields, hasLocale, json)
        Else
            problem = " is neither a Collection nor an array of one dimension" & "; for separated lines, use StartArr"
        End If
        If Len(problem) > 0 Then
            LwEncodeRecords = "record " & (i + 1) & problem
            Exit Function
        End If
        encoded(i) = json
    Next
End Function

Public Function LwEncodeLines(ByRef data, ByVal hasLocale, ByRef encoded)
    Dim lines
    If LensworkArrays.LwElementsOf(data, lines) Then
        LwEncodeLines = EncodeEach(lines, GivenCount(data, lines), "line", hasLocale, encoded)
    Else
        LwEncodeLines = "the list of lines" & " is neither a Collection nor an array of one dimension"
    End If
End Function

' How many of the encoded lines at the end may never have been set: in an array of String, those are "".
Public Function LwDoubtfulLineCount(ByRef data, ByRef encoded)
    Dim last
    last = 0
    LwDoubtfulLineCount = 0
    If IsObject(data) Then Exit Function
    If VarType(data) <> 8200 Then Exit Function
    For last = UBound(encoded) To 0 Step -1
        If Len(encoded(last)) > Len(LensworkJson.LwJsonText("")) Then Exit For
    Next
    LwDoubtfulLineCount = UBound(encoded) - last
End Function

' For values whose places count, so that none is left out. noun names one of them in a message.
Public Function LwEncodeTexts(ByRef data, ByVal noun, ByVal hasLocale, _
        ByRef encoded)
    Dim values
    If LensworkArrays.LwElementsOf(data, values) Then
        LwEncodeTexts = EncodeEach(values, UBound(values) + 1, noun, hasLocale, encoded)
    Else
        LwEncodeTexts = "the list of " & noun & "s" & " is neither a Collection nor an array of one dimension"
    End If
End Function

Private Function EncodeEach(ByRef values, ByVal size, ByVal noun, _
        ByVal hasLocale, ByRef encoded)
    Dim i, json, problem
    i = 0: json = "": problem = ""
    EncodeEach = ""
    encoded = LensworkArrays.LwNewArray(size)
    For i = 0 To size - 1
        problem = LwEncodeValue(values(i), hasLocale, json)
        If Len(problem) > 0 Then
            EncodeEach = noun & " " & (i + 1) & " " & problem
            Exit Function
        End If
        encoded(i) = json
    Next
End Function

' per holds a parameter's name, its value, the next name and so on.
Public Function LwEncodePer(ByRef per, ByRef json)
    Dim texts, members, problem, i
    members = "": problem = "": i = 0
    problem = LwEncodeTexts(per, "per item", False, texts)
    If Len(problem) = 0 Then
        If UBound(texts) Mod 2 = 0 Then problem = "per needs a value after each parameter's name"
        For i = 1 To UBound(texts) Step 2
            members = members & "," & texts(i - 1) & ":" & texts(i)
        Next
    End If
    json = "{" & Mid(members, 2) & "}"
    LwEncodePer = problem
End Function

' changes holds a field's name, its new value or Null, the next name and so on.
Public Function LwEncodeEdits(ByRef changes, ByRef json)
    Dim parts, newValue, fieldName, text, members
    fieldName = "": text = "": members = ""
    Dim problem, i
    problem = "": i = 0
    LwEncodeEdits = ""
    If Not LensworkArrays.LwElementsOf(changes, parts) Then
        LwEncodeEdits = "the list of changes" & " is neither a Collection nor an array of one dimension"
        Exit Function
    End If
    If UBound(parts) Mod 2 = 0 Then
        LwEncodeEdits = "the changes need a value after each field's name"
        Exit Function
    End If

    For i = 1 To UBound(parts) Step 2
        newValue = LensworkValues.LwValueOf(parts(i))
        problem = LensworkValues.LwTextOf(LensworkValues.LwValueOf(parts(i - 1)), fieldName)
        If Len(problem) = 0 And Not IsNull(newValue) Then
            problem = LensworkValues.LwTextOf(newValue, text)
            newValue = text
        End If
        If Len(problem) > 0 Then
            LwEncodeEdits = "change " & ((i + 1) \ 2) & " " & problem
            Exit Function
        End If
        members = members & "," & LensworkWire.LwNewEdit(fieldName, newValue)
    Next
    json = "[" & Mid(members, 2) & "]"
End Function

Public Function LwEncodeValue(ByRef value, ByVal hasLocale, ByRef json)
    Dim text, problem
    text = "": problem = ""
    LwEncodeValue = ""
    If Not IsObject(value) Then
        If VarType(value) = 8 Then
            json = LensworkJson.LwJsonText(value)
            Exit Function
        End If
    End If
    problem = LensworkValues.LwTextOf(value, text)
    ' Under de_DE the server would take the 1.234 that is written here for 1234.
    If hasLocale And InStr(text, ".") > 0 And InStr(text, ":") = 0 Then
        problem = "is a number with a fraction; pass it as text in the inputLocale, or leave inputLocale empty"
    End If
    json = LensworkJson.LwJsonText(text)
    LwEncodeValue = problem
End Function

' The rows of an array of two dimensions, each as an array from 0.
Public Function LwRowsOf(ByRef table)
    Dim rows, i
    i = 0
    rows = LensworkArrays.LwNewArray(LensworkArrays.LwExtent(table, 1))
    For i = 0 To UBound(rows)
        rows(i) = RowOf(table, LBound(table, 1) + i)
    Next
    LwRowsOf = rows
End Function

Private Function RowOf(ByRef table, ByVal row)
    Dim fields, first, i
    first = 0: i = 0
    first = LBound(table, 2)
    fields = LensworkArrays.LwNewArray(UBound(table, 2) - first + 1)
    For i = 0 To UBound(fields)
        If IsObject(table(row, first + i)) Then
            Set fields(i) = table(row, first + i)
        Else
            fields(i) = table(row, first + i)
        End If
    Next
    RowOf = fields
End Function

' Dim a(3) has four places, and callers often fill three. A Collection has only what was added.
Private Function GivenCount(ByRef data, ByRef elements)
    Dim last
    last = 0
    GivenCount = UBound(elements) + 1
    If IsObject(data) Then Exit Function
    For last = UBound(elements) To 0 Step -1
        If Not IsUnset(elements(last)) Then Exit For
    Next
    GivenCount = last + 1
End Function

' The rows of a table, up to the last in which anything was set.
Private Function FilledRowCount(ByRef rows)
    Dim fields, last
    last = 0
    For last = UBound(rows) To 0 Step -1
        fields = rows(last)
        If GivenCount(fields, fields) > 0 Then Exit For
    Next
    FilledRowCount = last + 1
End Function

Private Function IsUnset(ByRef element)
    Dim fields
    If Not IsObject(element) Then
        IsUnset = IsEmpty(element)
    ElseIf LensworkArrays.LwElementsOf(element, fields) Then
        ' As New Collection fills an array with empty ones. In LibreOffice, so does As Collection.
        IsUnset = (UBound(fields) < 0)
    Else
        IsUnset = (element Is Nothing)
    End If
End Function

Private Function IsTable(ByRef data)
    IsTable = False
    If Not IsObject(data) Then
        If IsArray(data) Then IsTable = (LensworkArrays.LwExtent(data, 2) >= 0 And LensworkArrays.LwExtent(data, 3) < 0)
    End If
End Function

Private Function EncodeRecord(ByRef fields, ByVal hasLocale, ByRef json)
    Dim texts, nulls, fieldJson, problem, isMissingValue, i
    texts = "": nulls = "": fieldJson = "": problem = "": isMissingValue = False: i = 0
    For i = 0 To UBound(fields)
        isMissingValue = False
        If Not IsObject(fields(i)) Then isMissingValue = IsNull(fields(i))
        If isMissingValue Then
            nulls = nulls & "," & i
            fieldJson = """"""
        Else
            problem = LwEncodeValue(fields(i), hasLocale, fieldJson)
            If Len(problem) > 0 Then
                EncodeRecord = ", field " & (i + 1) & " " & problem
                Exit Function
            End If
        End If
        texts = texts & "," & fieldJson
    Next
    If Len(nulls) > 0 Then nulls = "[" & Mid(nulls, 2) & "]"
    json = LensworkWire.LwNewRecord("[" & Mid(texts, 2) & "]", nulls)
    EncodeRecord = ""
End Function
End Class

Dim LensworkJson
Set LensworkJson = New LensworkJsonModule
Class LensworkJsonModule
' JSON, in time that grows with its length.
'
' A parsed list is an array from 0, and a parsed object an array of name, value, name, value. A number stays text.

' Returns False unless text is one whole object.
Public Function LwParseJson(ByVal text, ByRef parsed)
    Dim pieces, stack, opened
    Dim top, depth, last, i, place, room
    top = 0: depth = 0: last = 0: i = 0: place = 0: room = 0
    Dim between, symbol, word
    between = "": symbol = "": word = ""

    LwParseJson = False
    If Left(text, 1) <> "{" Then Exit Function
    pieces = SplitAtQuotes(text)
    last = UBound(pieces)
    If last Mod 2 = 1 Then Exit Function

    ' Values wait on the stack for their bracket to close. For each open bracket, opened has where its values begin.
    ReDim stack(0)
    ReDim opened(63)
    For i = 0 To last Step 2
        between = pieces(i)
        ' The first three cases make up a page of rows, and are worth not spelling out.
        If between = "," Then
            ' Nothing opens or closes.
        ElseIf between = ":[" And depth = 3 Then
            opened(3) = top
            depth = 4
        ElseIf between = "]},{" And depth = 4 Then
            Gather stack, opened(3), top
            Gather stack, opened(2), top
            opened(2) = top
            depth = 3
        Else
            ' Room for what this piece holds, and for a value from each piece after it.
            room = top + Len(between) + last - i
            If room > UBound(stack) Then
                ReDim Preserve stack(2 * room)
            End If
            For place = 1 To Len(between)
                symbol = Mid(between, place, 1)
                If InStr(1, "[]{},: " & vbTab & vbCr & vbLf, symbol, 0) = 0 Then
                    word = word & symbol
                ElseIf Len(word) > 0 Then
                    stack(top) = ValueOfWord(word)
                    top = top + 1
                    word = ""
                End If
                If symbol = "[" Or symbol = "{" Then
                    If depth > UBound(opened) Then Exit Function
                    opened(depth) = top
                    depth = depth + 1
                ElseIf symbol = "]" Or symbol = "}" Then
                    If depth = 0 Then Exit Function
                    depth = depth - 1
                    Gather stack, opened(depth), top
                End If
            Next
        End If
        If i < last Then
            stack(top) = pieces(i + 1)
            top = top + 1
        End If
    Next
    If depth > 0 Or top <> 1 Or Len(word) > 0 Then Exit Function
    parsed = stack(0)
    LwParseJson = True
End Function

' The member of a parsed object, or else the value that the server leaves out.
Public Function LwMember(ByRef parsed, ByVal memberName, ByRef absent)
    Dim i
    i = 0
    For i = 1 To UBound(parsed) Step 2
        If parsed(i - 1) = memberName Then
            If IsEmpty(parsed(i)) Then Exit For
            LwMember = parsed(i)
            Exit Function
        End If
    Next
    LwMember = absent
End Function

' Leaves control characters to LwEscapeControls, which does a whole request in one go.
Public Function LwJsonText(ByVal text)
    If InStr(text, "\") > 0 Then text = Replace(text, "\", "\\")
    LwJsonText = """" & Replace(text, """", "\""") & """"
End Function

Public Function LwEscapeControls(ByVal json)
    Dim code
    code = 0
    For code = 0 To 31
        If InStr(1, json, Chr(code), 0) > 0 Then
            json = Replace(json, Chr(code), "\u" & Right("000" & Hex(code), 4))
        End If
    Next
    LwEscapeControls = json
End Function

Public Function LwJsonList(ByRef jsonValues)
    LwJsonList = "[" & LensworkPlatform.LwJoin(jsonValues, ",") & "]"
End Function

' Replaces the values of the stack from first on by one array of them.
Private Sub Gather(ByRef stack, ByVal first, ByRef top)
    If top = first + 2 Then
        stack(first) = Array(stack(first), stack(first + 1))
    Else
        stack(first) = LensworkArrays.LwSlice(stack, first, top - first)
    End If
    top = first + 1
End Sub

Private Function ValueOfWord(ByVal word)
    If word = "true" Or word = "false" Then
        ValueOfWord = (word = "true")
    ElseIf word = "null" Then
        ValueOfWord = Empty
    Else
        ValueOfWord = word
    End If
End Function

' Returns the strings, decoded, at the odd places, and what stands between them at the even ones.
' JSON has no raw control characters, so some can stand in for others while the whole text is decoded at once.
Private Function SplitAtQuotes(ByVal text)
    Dim pieces, i
    i = 0
    Dim backslash, innerQuote, outerQuote
    backslash = "": innerQuote = "": outerQuote = ""
    backslash = Chr(1)
    innerQuote = Chr(2)
    outerQuote = Chr(3)

    text = Replace(Replace(text, "\\", backslash), "\""", innerQuote)
    text = Replace(Replace(text, """", outerQuote), innerQuote, """")
    If InStr(1, text, "\", 0) > 0 Then
        text = Replace(Replace(Replace(text, "\n", vbLf), "\r", vbCr), "\t", vbTab)
        text = Replace(Replace(Replace(text, "\b", Chr(8)), "\f", Chr(12)), "\/", "/")
    End If

    If InStr(1, text, "\", 0) = 0 Then
        pieces = Split(Replace(text, backslash, "\"), outerQuote)
    Else
        ' A \u escape may yield one of the stand-ins, so these wait until the text is split.
        pieces = Split(text, outerQuote)
        For i = 1 To UBound(pieces) Step 2
            If Len(pieces(i)) > 0 Then pieces(i) = DecodeUnits(pieces(i), backslash)
        Next
    End If
    SplitAtQuotes = pieces
End Function

Private Function DecodeUnits(ByVal text, ByVal backslash)
    Dim runs, i, code, unit
    i = 0: code = 0: unit = ""
    runs = Split(text, "\u")
    runs(0) = Replace(runs(0), backslash, "\")
    For i = 1 To UBound(runs)
        code = CLng("&H" & Left(runs(i), 4)) And 65535
        ' Wine 8 has no ChrW, and the server escapes nothing above ASCII.
        If code < 128 Then unit = Chr(code) Else unit = ChrW(code)
        runs(i) = unit & Replace(Mid(runs(i), 5), backslash, "\")
    Next
    DecodeUnits = LensworkPlatform.LwJoin(runs, "")
End Function
End Class

Class LensworkList
' DSAs, jobs, reviews and the like, or why they could not be read. After an error there are none, never a part.

Private mOutcome
Private mItems

Public Property Get IsError()
    IsError = (mOutcome.Code <> 0)
End Property

Public Property Get errorCode()
    errorCode = mOutcome.Code
End Property

Public Property Get errorMsg()
    errorMsg = mOutcome.Message
End Property

Public Function Count()
    Count = LensworkArrays.LwCountOf(mItems)
End Function

Public Property Get Items()
    Items = mItems.Items
End Property

Public Sub Prepare(ByVal outcome, ByVal found)
    Set mOutcome = outcome
    If outcome.Code = 0 Then Set mItems = found Else Set mItems = New Collection
End Sub
End Class

Class LensworkReply
' Internal: how a call went. A new one stands for success.

Public Code
Public Message
' The seconds for which an overloaded server wants to be left alone.
Public RetryAfter
' The server's answer, parsed.
Public Body

Private Sub Class_Initialize()
    Code = 0
    Message = ""
    RetryAfter = 0
    Body = Array()
End Sub
End Class

Dim LensworkResults
Set LensworkResults = New LensworkResultsModule
Class LensworkResultsModule
' Reads an output, a page at a time.

' An empty stepName means the only output. Under one readId, a page whose answer was lost can be asked for again.
Public Function LwReadResults(ByVal server, ByVal jobId, ByVal stepName, _
        ByVal shouldWait, ByVal again, ByVal readId)
    Dim results, reply
    Dim page, separator, pageToken, seconds
    separator = "": pageToken = "": seconds = 0
    Dim jobMessage, wasDelivered
    wasDelivered = False
    Set results = New LensworkTransformedRecords
    Set LwReadResults = results

    ' The waiting is done in short calls of GetJob, so that a slow job is never taken for a silent server.
    Do
        Set reply = LensworkCalls.LwCall(server, LensworkWire.LwGetJobRequest(jobId, seconds))
        If reply.Code <> 0 Then Exit Do
        jobMessage = LensworkWire.LwGetJobResponse_Job(reply.Body)
        separator = LensworkWire.LwJob_Separator(jobMessage)
        Set reply = LensworkCalls.LwCall(server, LensworkWire.LwListResultRowsRequest(jobId, stepName, False, 0, again, readId, 0, ""))
        seconds = 1
        If CDbl(server.Timeout) < 2 Then seconds = Int(server.Timeout * 500) / 1000
        If shouldWait And reply.Code = LENSWORK_RESULTS_DELIVERED Then
            ' If the first try fails for good, there are rows after all. Only a job seen after the refusal can tell.
            If wasDelivered And Not IsSending(jobMessage) Then Exit Do
            If wasDelivered Then LensworkPlatform.LwPause 0.1
            wasDelivered = True
            seconds = 0
        ElseIf reply.Code <> LENSWORK_JOB_NOT_COMPLETED Then
            Exit Do
        End If
    Loop While shouldWait

    If reply.Code = 0 Then results.Prepare reply.Body, separator
    Do While reply.Code = 0
        page = reply.Body
        results.AddRows LensworkWire.LwListResultRowsResponse_Records(page)
        pageToken = LensworkWire.LwListResultRowsResponse_NextPageToken(page)
        If Len(pageToken) = 0 Then Exit Do
        Set reply = LensworkCalls.LwCall(server, LensworkWire.LwListResultRowsRequest(jobId, stepName, False, 0, again, readId, 0, pageToken))
    Loop
    If reply.Code = LENSWORK_RESULTS_ALREADY_RETRIEVED Or reply.Code = LENSWORK_RESULTS_DELIVERED Then
        ' The server names the field of its own API.
        reply.Message = Replace(reply.Message, "set `again`", "set the Job's `readAgain`")
    End If
    If reply.Code <> 0 Then results.Fail reply.Code, reply.Message
End Function

' The names of a list of Field messages.
Public Function LwFieldNames(ByRef fields)
    Dim names, i
    i = 0
    names = LensworkArrays.LwNewArray(UBound(fields) + 1)
    For i = 0 To UBound(names)
        names(i) = LensworkWire.LwField_Name(fields(i))
    Next
    LwFieldNames = names
End Function

' The fields of a Record message, with Empty for NULL.
Public Function LwTextsOf(ByRef row)
    Dim texts, nulls, i
    i = 0
    ' Nearly every record has one member, its fields.
    If UBound(row) = 1 Then
        LwTextsOf = row(1)
        Exit Function
    End If
    texts = LensworkWire.LwRecord_Fields(row)
    nulls = LensworkWire.LwRecord_Nulls(row)
    For i = 0 To UBound(nulls)
        texts(CLng(nulls(i))) = Empty
    Next
    LwTextsOf = texts
End Function

Public Function LwListOf(ByVal outcome, ByVal found)
    Dim made
    Set made = New LensworkList
    made.Prepare outcome, found
    Set LwListOf = made
End Function

' Whether the first try at a delivery has yet to end. The job's own is not tried until the job has completed.
Private Function IsSending(ByRef jobMessage)
    Dim messages, i
    i = 0
    IsSending = False
    messages = LensworkWire.LwJob_Deliveries(jobMessage)
    For i = 0 To UBound(messages)
        If LensworkWire.LwDelivery_State(messages(i)) = "DELIVERY_STATE_PENDING" And Len(LensworkWire.LwDelivery_Error(messages(i))) = 0 Then
            If Len(LensworkWire.LwDelivery_Step(messages(i))) > 0 Then IsSending = True
            If LensworkWire.LwJob_State(jobMessage) = "JOB_STATE_COMPLETED" Then IsSending = True
        End If
    Next
End Function
End Class

Class LensworkReview
' The rows that a review step holds for people. Its state and counts are as of its last read of rows, or decision.
'
' No failure is raised: after getReview, approveRest and rejectRest, look at IsError.

' Who decides, on a server without tokens. A token's own name counts instead.
Public reviewer

Private mServer
Private mOutcome
Private mReview

Public Property Get IsError()
    IsError = (mOutcome.Code <> 0)
End Property

Public Property Get errorCode()
    errorCode = mOutcome.Code
End Property

Public Property Get errorMsg()
    errorMsg = mOutcome.Message
End Property

Public Property Get jobId()
    jobId = CLng(LensworkWire.LwReview_JobId(mReview))
End Property

Public Property Get stepName()
    stepName = LensworkWire.LwReview_Step(mReview)
End Property

Public Property Get dsaName()
    dsaName = LensworkWire.LwReview_Dsa(mReview)
End Property

' Open, Closed, or Abandoned if its job ended before every row was decided.
Public Property Get State()
    State = LensworkValues.LwEnumWord(LensworkWire.LwReview_State(mReview), "REVIEW_STATE_")
End Property

Public Property Get instructions()
    instructions = LensworkWire.LwReview_Instructions(mReview)
End Property

' Of String.
Public Property Get editableFields()
    editableFields = LensworkArrays.LwCollectionOf(LensworkWire.LwReview_EditableFields(mReview)).Items
End Property

Public Property Get rowCount()
    rowCount = CLng(LensworkWire.LwReview_RowCount(mReview))
End Property

Public Property Get approvedCount()
    approvedCount = CLng(LensworkWire.LwReview_ApprovedCount(mReview))
End Property

Public Property Get rejectedCount()
    rejectedCount = CLng(LensworkWire.LwReview_RejectedCount(mReview))
End Property

' As in 2027-01-31T06:00:00Z, or "" if there is none.
Public Property Get deadline()
    deadline = LensworkWire.LwReview_Deadline(mReview)
End Property

' Of LensworkReviewRow.
Public Function getRows(ByVal onlyUndecided)
    Dim reply, found, rows, names
    Dim success, wanted, pageToken, i
    wanted = "": pageToken = "": i = 0
    Set found = New Collection
    ' The page's own reply would keep the page in memory.
    Set success = New LensworkReply
    If onlyUndecided Then wanted = "VERDICT_UNDECIDED"
    Do
        Set reply = ReadPage(0, pageToken, 0, wanted)
        names = LensworkResults.LwFieldNames(LensworkWire.LwListReviewRowsResponse_Schema(reply.Body))
        rows = LensworkWire.LwListReviewRowsResponse_Rows(reply.Body)
        For i = 0 To UBound(rows)
            found.Add NewRow(success, names, rows(i))
        Next
        pageToken = LensworkWire.LwListReviewRowsResponse_NextPageToken(reply.Body)
    Loop While Len(pageToken) > 0
    Set getRows = LensworkResults.LwListOf(reply, found)
End Function

' The row with this number, from 1, as it is now.
Public Function getRow(ByVal rowNumber)
    Dim reply, rowMessage
    Set reply = ReadRow(CLng(rowNumber), rowMessage)
    Set getRow = NewRow(reply, LensworkResults.LwFieldNames(LensworkWire.LwListReviewRowsResponse_Schema(reply.Body)), rowMessage)
End Function

' Approves every row that is undecided. That closes the review, and its job goes on.
Public Sub approveRest(ByVal note)
    Set mOutcome = Decide("", "VERDICT_APPROVED", note)
End Sub

Public Sub rejectRest(ByVal note)
    Set mOutcome = Decide("", "VERDICT_REJECTED", note)
End Sub

' Of LensworkDecision, oldest first.
Public Function getHistory()
    Dim reply, found, messages, made
    Dim pageToken, i
    pageToken = "": i = 0
    Set found = New Collection
    Do
        Set reply = Ask(LensworkWire.LwListDecisionsRequest(jobId, stepName, 0, pageToken))
        messages = LensworkWire.LwListDecisionsResponse_Decisions(reply.Body)
        For i = 0 To UBound(messages)
            Set made = New LensworkDecision
            made.Prepare messages(i)
            found.Add made
        Next
        pageToken = LensworkWire.LwListDecisionsResponse_NextPageToken(reply.Body)
    Loop While Len(pageToken) > 0
    Set getHistory = LensworkResults.LwListOf(reply, found)
End Function

Public Sub Prepare(ByVal server, ByVal outcome, ByRef reviewMessage)
    reviewer = ""
    Set mServer = server
    Set mOutcome = outcome
    mReview = reviewMessage
End Sub

Public Function Decide(ByVal decisions, ByVal rest, ByVal note)
    Dim reply
    Set reply = Ask(LensworkWire.LwDecideRowsRequest(jobId, stepName, decisions, rest, note, reviewer))
    If reply.Code = 0 Then mReview = LensworkWire.LwDecideRowsResponse_Review(reply.Body)
    Set Decide = reply
End Function

Public Function ReadRow(ByVal rowNumber, ByRef rowMessage)
    Dim reply, rows
    If jobId > 0 And (rowNumber < 1 Or rowNumber > rowCount) Then
        Set reply = LensworkCalls.LwFailure(LENSWORK_INVALID_INPUT, _
            "there is no row " & rowNumber & "; the review's rows are 1 to " & rowCount)
    Else
        Set reply = ReadPage(1, "", rowNumber - 1, "")
    End If
    rows = LensworkWire.LwListReviewRowsResponse_Rows(reply.Body)
    If UBound(rows) < 0 Then rowMessage = Array() Else rowMessage = rows(0)
    Set ReadRow = reply
End Function

Private Function ReadPage(ByVal pageSize, ByVal pageToken, ByVal offset, _
        ByVal wanted)
    Dim reply
    Set reply = Ask(LensworkWire.LwListReviewRowsRequest(jobId, stepName, pageSize, pageToken, offset, wanted))
    If reply.Code = 0 Then mReview = LensworkWire.LwListReviewRowsResponse_Review(reply.Body)
    Set ReadPage = reply
End Function

' A review that was not found goes on saying why.
Private Function Ask(ByRef request)
    If jobId = 0 Then Set Ask = mOutcome Else Set Ask = LensworkCalls.LwCall(mServer, request)
End Function

Private Function NewRow(ByVal reply, ByRef names, _
        ByRef rowMessage)
    Dim made
    Set made = New LensworkReviewRow
    made.Prepare Me, reply, names, rowMessage
    Set NewRow = made
End Function
End Class

Class LensworkReviewRow
' One row of a review, as it was read or as this object has decided it.
'
' No failure is raised: after a decision, look at IsError. It is REVIEW_CONFLICT if there has been another since.

Private mReview
Private mOutcome
Private mNames
Private mRow
Private mVerdict
Private mReviewer
Private mNote
Private mRevision

Public Property Get IsError()
    IsError = (mOutcome.Code <> 0)
End Property

Public Property Get errorCode()
    errorCode = mOutcome.Code
End Property

Public Property Get errorMsg()
    errorMsg = mOutcome.Message
End Property

' From 1.
Public Property Get rowNumber()
    rowNumber = CLng(LensworkWire.LwReviewRow_Row(mRow))
End Property

' The field of that name, or at that position from 1, with any edit. Raises error 5 if there is none.
Public Default Function Item(ByVal nameOrPosition)
    Dim edited
    Set edited = RecordOf(LensworkWire.LwReviewRow_Record(mRow))
    Set Item = edited.Item(nameOrPosition)
End Function

' The row with its edits.
Public Property Get record()
    Set record = RecordOf(LensworkWire.LwReviewRow_Record(mRow))
End Property

' The row as it came.
Public Property Get original()
    Dim unedited
    unedited = LensworkWire.LwReviewRow_Original(mRow)
    If UBound(unedited) < 0 Then unedited = LensworkWire.LwReviewRow_Record(mRow)
    Set original = RecordOf(unedited)
End Property

' Undecided, Approved or Rejected.
Public Property Get verdict()
    verdict = LensworkValues.LwEnumWord(mVerdict, "VERDICT_")
End Property

' Who decided last; "" if nobody has, or the deadline.
Public Property Get reviewer()
    reviewer = mReviewer
End Property

Public Property Get note()
    note = mNote
End Property

' Of the last decision that this object has seen, or 0.
Public Property Get revision()
    revision = mRevision
End Property

Public Sub Approve(ByVal newNote)
    Decide "VERDICT_APPROVED", "", newNote
End Sub

Public Sub Reject(ByVal newNote)
    Decide "VERDICT_REJECTED", "", newNote
End Sub

' Changes some fields, in addition to earlier edits, and approves the row. changes is as in Array("qty", 7).
Public Sub Edit(ByRef changes, ByVal newNote)
    Dim json, problem
    json = "": problem = ""
    problem = LensworkInput.LwEncodeEdits(changes, json)
    If Len(problem) > 0 Then
        Set mOutcome = LensworkCalls.LwFailure(LENSWORK_INVALID_INPUT, problem)
    Else
        Decide "VERDICT_APPROVED", json, newNote
    End If
End Sub

' Takes back the row's decision and its edits.
Public Sub Undo(ByVal newNote)
    Decide "VERDICT_UNDECIDED", "", newNote
End Sub

Public Sub Prepare(ByVal owner, ByVal outcome, ByRef names, _
        ByRef rowMessage)
    Set mReview = owner
    Set mOutcome = outcome
    mNames = names
    Take rowMessage
End Sub

Private Sub Take(ByRef rowMessage)
    Dim last
    mRow = rowMessage
    last = LensworkWire.LwReviewRow_Decision(rowMessage)
    If UBound(last) < 0 Then mVerdict = "VERDICT_UNDECIDED" Else mVerdict = LensworkWire.LwDecision_Verdict(last)
    mReviewer = LensworkWire.LwDecision_Reviewer(last)
    mNote = LensworkWire.LwDecision_Note(last)
    mRevision = CLng(LensworkWire.LwDecision_Revision(last))
End Sub

Private Sub Decide(ByVal newVerdict, ByVal editsJson, ByVal newNote)
    Dim decisions, revisions, readBack
    decisions = ""
    ' A row that could not be read goes on saying why.
    If rowNumber = 0 Then Exit Sub
    decisions = "[" & LensworkWire.LwNewRowDecision(rowNumber, newVerdict, editsJson, mRevision) & "]"
    Set mOutcome = mReview.Decide(decisions, "", newNote)
    If mOutcome.Code <> 0 Then Exit Sub
    revisions = LensworkWire.LwDecideRowsResponse_Revisions(mOutcome.Body)
    mRevision = CLng(revisions(0))
    mVerdict = newVerdict
    mReviewer = mReview.reviewer
    mNote = newNote

    ' Only the server knows a token's name, and how it spells an edited value.
    If mReview.ReadRow(rowNumber, readBack).Code <> 0 Then Exit Sub
    ' To take on a later revision would let this row overwrite a decision that its caller never saw.
    If LensworkWire.LwDecision_Revision(LensworkWire.LwReviewRow_Decision(readBack)) = mRevision Then Take readBack
End Sub

Private Function RecordOf(ByRef recordMessage)
    Dim made
    Set made = New LensworkTransformedRecord
    made.Prepare LensworkResults.LwTextsOf(recordMessage), mNames, vbTab
    Set RecordOf = made
End Function
End Class

' Worksheet ranges in and out. The objects are Excel's, bound late, so this compiles in any host.

' Runs a DSA on the rows of source, which has no header, and writes one output at target as LensworkWriteRange does.
' An empty stepName means the only output.
Public Function LensworkCleanRange(ByVal runner, ByVal dsa, ByVal stepName, _
        ByVal source, ByVal target)
    Dim results, rows, jobId, problem
    jobId = 0: problem = ""
    Set results = New LensworkTransformedRecords
    Set LensworkCleanRange = results

    On Error Resume Next
    rows = LensworkSheet_FilledRows(source)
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
Public Function LensworkWriteRange(ByVal results, ByVal target)
    Dim table
    LensworkWriteRange = results.errorMsg
    If results.IsError Then Exit Function
    table = results.ToTable()
    On Error Resume Next
    LensworkSheet_WriteTexts table, target
    If Err.Number <> 0 Then LensworkWriteRange = "cannot write to the target range: " & Err.Description
    Err.Clear
End Function

' Without the empty rows at the end, so that a range may be larger than its data.
Private Function LensworkSheet_FilledRows(ByVal source)
    Dim rows, size
    size = 0
    If LensworkPlatform.LwExcelRange(source).Areas.Count > 1 Then Err.Raise 5, "Lenswork", "it must be one block of cells"
    rows = LensworkPlatform.LwCellValues(source)
    For size = UBound(rows) + 1 To 1 Step -1
        If Not LensworkSheet_IsBlank(rows(size - 1)) Then Exit For
    Next
    LensworkSheet_FilledRows = LensworkArrays.LwSlice(rows, 0, size)
End Function

Private Function LensworkSheet_IsBlank(ByRef values)
    Dim i
    i = 0
    LensworkSheet_IsBlank = False
    For i = 0 To UBound(values)
        If VarType(values(i)) <> 0 And VarType(values(i)) <> 8 Then Exit Function
        If Len(values(i)) > 0 Then Exit Function
    Next
    LensworkSheet_IsBlank = True
End Function

Private Sub LensworkSheet_WriteTexts(ByRef table, ByVal target)
    Dim block, row, column
    row = 0: column = 0
    For row = 0 To UBound(table, 1)
        For column = 0 To UBound(table, 2)
            If Len(table(row, column) & "") > 32767 Then
                Err.Raise 5, "Lenswork", "record " & row & ", field " & (column + 1) & " is too long for a cell"
            End If
            ' A sheet swallows one leading apostrophe.
            If Left(table(row, column) & "", 1) = "'" Then table(row, column) = "'" & table(row, column)
        Next
    Next
    Set block = LensworkPlatform.LwExcelRange(target).Cells(1, 1).Resize(UBound(table, 1) + 1, UBound(table, 2) + 1)
    ' Excel raises an error at the edge of the sheet, but LibreOffice stops there.
    If block.Rows.Count <= UBound(table, 1) Or block.Columns.Count <= UBound(table, 2) Then
        Err.Raise 5, "Lenswork", "the records do not fit in the rest of the sheet"
    End If
    ' In cells that are formatted as text, =1+1 is no formula and 007 no number.
    block.NumberFormat = "@"
    block.Value = table
End Sub

Dim LensworkStart
Set LensworkStart = New LensworkStartModule
Class LensworkStartModule
' Starts a job on encoded rows: in one request if they fit, and else as an upload.

' options has a request id, so that nothing here can make a second job. Sets jobId if the reply is no failure.
Public Function LwStartRows(ByVal server, ByVal options, ByRef rows, _
        ByVal areRecords, ByRef jobId)
    Dim reply, sent, furthest, since
    sent = 0: furthest = 0: since = 0
    If PartSize(rows, 0) <= UBound(rows) Then
        ' A server that restarts forgets the upload, which then begins again.
        furthest = -1
        Do
            Set reply = Upload(server, options, rows, areRecords, sent)
            If reply.Code <> LENSWORK_UPLOAD_NOT_FOUND Then Exit Do
            If sent > furthest Then
                furthest = sent
                since = LensworkPlatform.LwClock()
            End If
        Loop While LensworkCalls.LwBackOff(server, since, 0)
        jobId = CLng(LensworkWire.LwAppendUploadResponse_JobId(reply.Body))
    ElseIf areRecords Then
        Set reply = LensworkCalls.LwCall(server, LensworkWire.LwStartJobRequest(options, LensworkJson.LwJsonList(rows)))
        jobId = CLng(LensworkWire.LwStartJobResponse_JobId(reply.Body))
    Else
        Set reply = LensworkCalls.LwCall(server, LensworkWire.LwStartArrRequest(options, LensworkJson.LwJsonList(rows)))
        jobId = CLng(LensworkWire.LwStartArrResponse_JobId(reply.Body))
    End If
    Set LwStartRows = reply
End Function

Private Function Upload(ByVal server, ByVal options, ByRef rows, _
        ByVal areRecords, ByRef sent)
    Dim reply, uploadId, size, part, isLast
    uploadId = "": size = 0: part = "": isLast = False
    sent = 0
    Set reply = LensworkCalls.LwCall(server, LensworkWire.LwCreateUploadRequest(options, ""))
    uploadId = LensworkWire.LwCreateUploadResponse_UploadId(reply.Body)
    Do While reply.Code = 0 And sent <= UBound(rows)
        size = PartSize(rows, sent)
        part = LensworkJson.LwJsonList(LensworkArrays.LwSlice(rows, sent, size))
        isLast = (sent + size > UBound(rows))
        If areRecords Then
            Set reply = LensworkCalls.LwCall(server, LensworkWire.LwAppendUploadRequest(uploadId, sent, part, "", "", "", isLast))
        Else
            Set reply = LensworkCalls.LwCall(server, LensworkWire.LwAppendUploadRequest(uploadId, sent, "", part, "", "", isLast))
        End If
        If reply.Code = 0 Then sent = sent + size
    Loop
    Set Upload = reply
End Function

' How many rows, from first on, go into one request.
Private Function PartSize(ByRef rows, ByVal first)
    Dim characters, i
    characters = 0: i = 0
    For i = first To UBound(rows)
        characters = characters + Len(rows(i))
        If characters > 500000 And i > first Then Exit For
    Next
    PartSize = i - first
End Function
End Class

Dim LensworkValues
Set LensworkValues = New LensworkValuesModule
Class LensworkValuesModule
' A caller's values as text, the same under any regional settings.

' Returns why the value has no text, to follow the name of its place, or else "".
Public Function LwTextOf(ByRef value, ByRef text)
    LwTextOf = ""
    If IsObject(value) Then
        LwTextOf = "is an object; pass its value"
        Exit Function
    End If
    Select Case VarType(value)
        Case 8
            text = value
        Case 0
            text = ""
        Case 2, 3, vbByte, 20
            text = CStr(value)
        Case vbDouble, vbSingle, vbCurrency, vbDecimal
            text = LwNumberText(value)
        Case vbDate
            text = DateText(CDbl(value))
        Case vbBoolean
            text = LwBooleanText(value)
        Case vbNull
            LwTextOf = "is Null, which only a record's field can be"
        Case vbError
            LwTextOf = "is an error value, such as #N/A"
        Case Else
            LwTextOf = "is not text, a number, a date or a Boolean"
    End Select
End Function

' A worksheet's cell or a recordset's field stands for its value.
Public Function LwValueOf(ByRef given)
    ' LibreOffice takes a Variant for an object throughout, once a dot follows its name.
    Dim holder
    If IsObject(given) Then
        Set holder = given
        LwValueOf = holder.Value
    Else
        LwValueOf = given
    End If
End Function

Public Function LwBooleanText(ByVal truth)
    If truth Then LwBooleanText = "true" Else LwBooleanText = "false"
End Function

Public Function LwNumberText(ByVal number)
    Dim text
    text = ""
    If VarType(number) = vbDouble Then
        ' CStr would round off the last of the 16 digits that these hold exactly.
        If Abs(number) >= 1E+15 And Abs(number) < 1E+16 And number = Fix(number) Then
            LwNumberText = SixteenDigits(number)
            Exit Function
        End If
    End If
    text = Replace(CStr(number), DecimalMark(), ".")
    ' LibreOffice pads a Currency with zeros.
    If InStr(text, ".") > 0 And InStr(text, "E") = 0 Then
        Do While Right(text, 1) = "0"
            text = Left(text, Len(text) - 1)
        Loop
        If Right(text, 1) = "." Then text = Left(text, Len(text) - 1)
    End If
    LwNumberText = text
End Function

' Reads a number as JSON writes it.
Public Function LwNumberOf(ByVal text)
    LwNumberOf = CDbl(Replace(text, ".", DecimalMark()))
End Function

' "JOB_STATE_WAITING_FOR_REVIEW", with the prefix "JOB_STATE_", is "WaitingForReview".
Public Function LwEnumWord(ByVal enumName, ByVal prefix)
    Dim words, joined, i
    joined = "": i = 0
    words = Split(Mid(enumName, Len(prefix) + 1), "_")
    For i = 0 To UBound(words)
        ' Under Turkish settings, LCase may take the dot off an i.
        joined = joined & Left(words(i), 1) & LCase(Replace(Mid(words(i), 2), "I", "i"))
    Next
    LwEnumWord = joined
End Function

Private Function DecimalMark()
    DecimalMark = Mid(CStr(1.5), 2, 1)
End Function

Private Function SixteenDigits(ByVal number)
    Dim upper
    upper = 0
    upper = Fix(number / 100000000)
    If Abs(upper * 100000000) > Abs(number) Then upper = upper - Sgn(number)
    SixteenDigits = CStr(CLng(upper)) & Padded(CLng(Abs(number - upper * 100000000)), 8)
End Function

' ISO 8601. A Date counts days from 1899-12-30, and on that day it is only a time.
Private Function DateText(ByVal serial)
    Dim days, milliseconds, calendarDay, text
    days = 0: milliseconds = 0: text = ""
    days = CLng(Fix(serial))
    milliseconds = CLng(Abs(serial - days) * 86400000)
    If milliseconds = 86400000 Then
        days = days + 1
        milliseconds = 0
    End If
    If days = 0 Then
        DateText = TimeText(milliseconds)
        Exit Function
    End If
    calendarDay = CDate(days)
    text = Padded(Year(calendarDay), 4) & "-" & Padded(Month(calendarDay), 2) & "-" & Padded(Day(calendarDay), 2)
    If milliseconds > 0 Then text = text & " " & TimeText(milliseconds)
    DateText = text
End Function

Private Function TimeText(ByVal milliseconds)
    Dim seconds, text
    seconds = 0: text = ""
    seconds = milliseconds \ 1000
    text = Padded(seconds \ 3600, 2) & ":" & Padded((seconds \ 60) Mod 60, 2) & ":" & Padded(seconds Mod 60, 2)
    If milliseconds Mod 1000 > 0 Then text = text & "." & Padded(milliseconds Mod 1000, 3)
    TimeText = text
End Function

Private Function Padded(ByVal number, ByVal digits)
    Padded = Right("00000000" & CStr(number), digits)
End Function
End Class

Class LensworkVariable
' One value of a lasting variable, or why it could not be read or changed.

Private mOutcome
Private mVariable

Public Property Get IsError()
    IsError = (mOutcome.Code <> 0)
End Property

Public Property Get errorCode()
    errorCode = mOutcome.Code
End Property

Public Property Get errorMsg()
    errorMsg = mOutcome.Message
End Property

' Always text, and "" for NULL.
Public Property Get Value()
    Value = LensworkWire.LwVariable_Value(mVariable)
End Property

Public Property Get isDefault()
    isDefault = LensworkWire.LwVariable_IsDefault(mVariable)
End Property

Public Sub Prepare(ByVal outcome, ByRef variableMessage)
    Set mOutcome = outcome
    mVariable = variableMessage
End Sub
End Class

Public Const LENSWORK_JOB_NOT_COMPLETED = 1
Public Const LENSWORK_JOB_NOT_FOUND = 2
Public Const LENSWORK_DSA_NOT_FOUND = 3
Public Const LENSWORK_STEP_NOT_FOUND = 4
Public Const LENSWORK_MULTIPLE_OUTPUTS = 5
Public Const LENSWORK_INVALID_INPUT = 6
Public Const LENSWORK_RESULTS_ALREADY_RETRIEVED = 7
Public Const LENSWORK_RESULTS_DELIVERED = 8
Public Const LENSWORK_JOB_FAILED = 9
Public Const LENSWORK_JOB_CANCELLED = 10
Public Const LENSWORK_INTERRUPTED = 11
Public Const LENSWORK_LIMIT_EXCEEDED = 12
Public Const LENSWORK_REQUEST_ID_REUSED = 13
Public Const LENSWORK_DSA_INVALID = 14
Public Const LENSWORK_JOB_ALREADY_ENDED = 15
Public Const LENSWORK_UNAVAILABLE = 16
Public Const LENSWORK_PERMISSION_DENIED = 17
Public Const LENSWORK_INTERNAL = 18
Public Const LENSWORK_UNAUTHENTICATED = 19
Public Const LENSWORK_UPLOAD_NOT_FOUND = 20
Public Const LENSWORK_CALL_NOT_FOUND = 21
Public Const LENSWORK_JOB_NOT_ENDED = 22
Public Const LENSWORK_VARIABLE_NOT_FOUND = 23
Public Const LENSWORK_REVIEW_NOT_FOUND = 24
Public Const LENSWORK_REVIEW_CONFLICT = 25
Public Const LENSWORK_REVIEW_CLOSED = 26
Public Const LENSWORK_OVERLOADED = 27
Dim LensworkWire
Set LensworkWire = New LensworkWireModule
Class LensworkWireModule
' Generated from proto/ by tools/generate.py. Do not edit.
'
' Lw...Request returns the path and the JSON of a call, for LwCall. LwNew... returns the JSON of a message in it.
' They take a message, a list or a map as JSON too, and leave out what is "", 0 or False.
' An optional field is left out only if it is Null.
' LwMessage_Field reads a field of a parsed message, and LwMessage_HasField tells whether an optional one is set.

Public Function LwListDsasRequest()
    Dim json
    json = ""
    LwListDsasRequest = Array("/lenswork.v1.CatalogService/ListDsas", "{" & Mid(json, 2) & "}")
End Function

Public Function LwGetDsaRequest(ByVal theName)
    Dim json
    json = ""
    If Len(theName) > 0 Then json = json & ",""name"":" & LensworkJson.LwJsonText(theName)
    LwGetDsaRequest = Array("/lenswork.v1.CatalogService/GetDsa", "{" & Mid(json, 2) & "}")
End Function

Public Function LwGetServerInfoRequest()
    Dim json
    json = ""
    LwGetServerInfoRequest = Array("/lenswork.v1.CatalogService/GetServerInfo", "{" & Mid(json, 2) & "}")
End Function

Public Function LwStartJobRequest(ByVal theOptions, ByVal theRecords)
    Dim json
    json = ""
    If Len(theOptions) > 0 Then json = json & ",""options"":" & theOptions
    If Len(theRecords) > 0 Then json = json & ",""records"":" & theRecords
    LwStartJobRequest = Array("/lenswork.v1.JobService/StartJob", "{" & Mid(json, 2) & "}")
End Function

Public Function LwNewJobOptions(ByVal theDsa, ByVal thePriority, ByVal theDescription, _
        ByVal theLocale, ByVal theParams, ByVal theSeparator, _
        ByVal theFilterData, ByVal theEmail, ByVal theFtp, _
        ByVal theRequestId, ByVal theInputLocale, ByVal thePlanTime, _
        ByVal theEventData)
    Dim json
    json = ""
    If Len(theDsa) > 0 Then json = json & ",""dsa"":" & LensworkJson.LwJsonText(theDsa)
    If Len(thePriority) > 0 Then json = json & ",""priority"":" & LensworkJson.LwJsonText(thePriority)
    If Len(theDescription) > 0 Then json = json & ",""description"":" & LensworkJson.LwJsonText(theDescription)
    If Len(theLocale) > 0 Then json = json & ",""locale"":" & LensworkJson.LwJsonText(theLocale)
    If Len(theParams) > 0 Then json = json & ",""params"":" & theParams
    If Len(theSeparator) > 0 Then json = json & ",""separator"":" & LensworkJson.LwJsonText(theSeparator)
    If theFilterData Then json = json & ",""filterData"":" & "true"
    If Len(theEmail) > 0 Then json = json & ",""email"":" & LensworkJson.LwJsonText(theEmail)
    If Len(theFtp) > 0 Then json = json & ",""ftp"":" & LensworkJson.LwJsonText(theFtp)
    If Len(theRequestId) > 0 Then json = json & ",""requestId"":" & LensworkJson.LwJsonText(theRequestId)
    If Len(theInputLocale) > 0 Then json = json & ",""inputLocale"":" & LensworkJson.LwJsonText(theInputLocale)
    If Len(thePlanTime) > 0 Then json = json & ",""planTime"":" & LensworkJson.LwJsonText(thePlanTime)
    If Not IsNull(theEventData) Then json = json & ",""eventData"":" & LensworkJson.LwJsonText(theEventData)
    LwNewJobOptions = "{" & Mid(json, 2) & "}"
End Function

Public Function LwNewRecord(ByVal theFields, ByVal theNulls)
    Dim json
    json = ""
    If Len(theFields) > 0 Then json = json & ",""fields"":" & theFields
    If Len(theNulls) > 0 Then json = json & ",""nulls"":" & theNulls
    LwNewRecord = "{" & Mid(json, 2) & "}"
End Function

Public Function LwStartArrRequest(ByVal theOptions, ByVal theLines)
    Dim json
    json = ""
    If Len(theOptions) > 0 Then json = json & ",""options"":" & theOptions
    If Len(theLines) > 0 Then json = json & ",""lines"":" & theLines
    LwStartArrRequest = Array("/lenswork.v1.JobService/StartArr", "{" & Mid(json, 2) & "}")
End Function

Public Function LwStartDbRequest(ByVal theOptions, ByVal theQueryParams)
    Dim json
    json = ""
    If Len(theOptions) > 0 Then json = json & ",""options"":" & theOptions
    If Len(theQueryParams) > 0 Then json = json & ",""queryParams"":" & theQueryParams
    LwStartDbRequest = Array("/lenswork.v1.JobService/StartDb", "{" & Mid(json, 2) & "}")
End Function

Public Function LwCreateUploadRequest(ByVal theOptions, ByVal theFileOptions)
    Dim json
    json = ""
    If Len(theOptions) > 0 Then json = json & ",""options"":" & theOptions
    If Len(theFileOptions) > 0 Then json = json & ",""fileOptions"":" & theFileOptions
    LwCreateUploadRequest = Array("/lenswork.v1.JobService/CreateUpload", "{" & Mid(json, 2) & "}")
End Function

Public Function LwNewFileOptions(ByVal theEncoding, ByVal theSheet)
    Dim json
    json = ""
    If Len(theEncoding) > 0 Then json = json & ",""encoding"":" & LensworkJson.LwJsonText(theEncoding)
    If Len(theSheet) > 0 Then json = json & ",""sheet"":" & LensworkJson.LwJsonText(theSheet)
    LwNewFileOptions = "{" & Mid(json, 2) & "}"
End Function

Public Function LwAppendUploadRequest(ByVal theUploadId, ByVal theOffset, _
        ByVal theRecords, ByVal theLines, ByVal theArrow, ByVal theFile, _
        ByVal theLast)
    Dim json
    json = ""
    If Len(theUploadId) > 0 Then json = json & ",""uploadId"":" & LensworkJson.LwJsonText(theUploadId)
    If theOffset <> 0 Then json = json & ",""offset"":" & LensworkValues.LwNumberText(CDbl(theOffset))
    If Len(theRecords) > 0 Then json = json & ",""records"":" & theRecords
    If Len(theLines) > 0 Then json = json & ",""lines"":" & theLines
    If Len(theArrow) > 0 Then json = json & ",""arrow"":" & LensworkJson.LwJsonText(theArrow)
    If Len(theFile) > 0 Then json = json & ",""file"":" & LensworkJson.LwJsonText(theFile)
    If theLast Then json = json & ",""last"":" & "true"
    LwAppendUploadRequest = Array("/lenswork.v1.JobService/AppendUpload", "{" & Mid(json, 2) & "}")
End Function

Public Function LwGetJobRequest(ByVal theJobId, ByVal theWait)
    Dim json
    json = ""
    If theJobId <> 0 Then json = json & ",""jobId"":" & LensworkValues.LwNumberText(CDbl(theJobId))
    If theWait <> 0 Then json = json & ",""wait"":" & LensworkJson.LwJsonText(LensworkValues.LwNumberText(theWait) & "s")
    LwGetJobRequest = Array("/lenswork.v1.JobService/GetJob", "{" & Mid(json, 2) & "}")
End Function

Public Function LwListJobsRequest(ByVal thePageSize, ByVal thePageToken, ByVal theDsa, _
        ByVal theState, ByVal theParentId)
    Dim json
    json = ""
    If thePageSize <> 0 Then json = json & ",""pageSize"":" & CLng(thePageSize)
    If Len(thePageToken) > 0 Then json = json & ",""pageToken"":" & LensworkJson.LwJsonText(thePageToken)
    If Len(theDsa) > 0 Then json = json & ",""dsa"":" & LensworkJson.LwJsonText(theDsa)
    If Len(theState) > 0 Then json = json & ",""state"":" & LensworkJson.LwJsonText(theState)
    If theParentId <> 0 Then json = json & ",""parentId"":" & LensworkValues.LwNumberText(CDbl(theParentId))
    LwListJobsRequest = Array("/lenswork.v1.JobService/ListJobs", "{" & Mid(json, 2) & "}")
End Function

Public Function LwGetJobLogRequest(ByVal theJobId)
    Dim json
    json = ""
    If theJobId <> 0 Then json = json & ",""jobId"":" & LensworkValues.LwNumberText(CDbl(theJobId))
    LwGetJobLogRequest = Array("/lenswork.v1.JobService/GetJobLog", "{" & Mid(json, 2) & "}")
End Function

Public Function LwCancelJobRequest(ByVal theJobId)
    Dim json
    json = ""
    If theJobId <> 0 Then json = json & ",""jobId"":" & LensworkValues.LwNumberText(CDbl(theJobId))
    LwCancelJobRequest = Array("/lenswork.v1.JobService/CancelJob", "{" & Mid(json, 2) & "}")
End Function

Public Function LwRetryJobRequest(ByVal theJobId)
    Dim json
    json = ""
    If theJobId <> 0 Then json = json & ",""jobId"":" & LensworkValues.LwNumberText(CDbl(theJobId))
    LwRetryJobRequest = Array("/lenswork.v1.JobService/RetryJob", "{" & Mid(json, 2) & "}")
End Function

Public Function LwDeleteJobRequest(ByVal theJobId)
    Dim json
    json = ""
    If theJobId <> 0 Then json = json & ",""jobId"":" & LensworkValues.LwNumberText(CDbl(theJobId))
    LwDeleteJobRequest = Array("/lenswork.v1.JobService/DeleteJob", "{" & Mid(json, 2) & "}")
End Function

Public Function LwListResultRowsRequest(ByVal theJobId, ByVal theStep, ByVal theWait, _
        ByVal theOffset, ByVal theAgain, ByVal theReadId, ByVal thePageSize, _
        ByVal thePageToken)
    Dim json
    json = ""
    If theJobId <> 0 Then json = json & ",""jobId"":" & LensworkValues.LwNumberText(CDbl(theJobId))
    If Len(theStep) > 0 Then json = json & ",""step"":" & LensworkJson.LwJsonText(theStep)
    If theWait Then json = json & ",""wait"":" & "true"
    If theOffset <> 0 Then json = json & ",""offset"":" & LensworkValues.LwNumberText(CDbl(theOffset))
    If theAgain Then json = json & ",""again"":" & "true"
    If Len(theReadId) > 0 Then json = json & ",""readId"":" & LensworkJson.LwJsonText(theReadId)
    If thePageSize <> 0 Then json = json & ",""pageSize"":" & CLng(thePageSize)
    If Len(thePageToken) > 0 Then json = json & ",""pageToken"":" & LensworkJson.LwJsonText(thePageToken)
    LwListResultRowsRequest = Array("/lenswork.v1.JobService/ListResultRows", "{" & Mid(json, 2) & "}")
End Function

Public Function LwListReviewsRequest(ByVal thePageSize, ByVal thePageToken, _
        ByVal theAll)
    Dim json
    json = ""
    If thePageSize <> 0 Then json = json & ",""pageSize"":" & CLng(thePageSize)
    If Len(thePageToken) > 0 Then json = json & ",""pageToken"":" & LensworkJson.LwJsonText(thePageToken)
    If theAll Then json = json & ",""all"":" & "true"
    LwListReviewsRequest = Array("/lenswork.v1.ReviewService/ListReviews", "{" & Mid(json, 2) & "}")
End Function

Public Function LwGetReviewRequest(ByVal theJobId, ByVal theStep)
    Dim json
    json = ""
    If theJobId <> 0 Then json = json & ",""jobId"":" & LensworkValues.LwNumberText(CDbl(theJobId))
    If Len(theStep) > 0 Then json = json & ",""step"":" & LensworkJson.LwJsonText(theStep)
    LwGetReviewRequest = Array("/lenswork.v1.ReviewService/GetReview", "{" & Mid(json, 2) & "}")
End Function

Public Function LwListReviewRowsRequest(ByVal theJobId, ByVal theStep, ByVal thePageSize, _
        ByVal thePageToken, ByVal theOffset, ByVal theVerdict)
    Dim json
    json = ""
    If theJobId <> 0 Then json = json & ",""jobId"":" & LensworkValues.LwNumberText(CDbl(theJobId))
    If Len(theStep) > 0 Then json = json & ",""step"":" & LensworkJson.LwJsonText(theStep)
    If thePageSize <> 0 Then json = json & ",""pageSize"":" & CLng(thePageSize)
    If Len(thePageToken) > 0 Then json = json & ",""pageToken"":" & LensworkJson.LwJsonText(thePageToken)
    If theOffset <> 0 Then json = json & ",""offset"":" & LensworkValues.LwNumberText(CDbl(theOffset))
    If Len(theVerdict) > 0 Then json = json & ",""verdict"":" & LensworkJson.LwJsonText(theVerdict)
    LwListReviewRowsRequest = Array("/lenswork.v1.ReviewService/ListReviewRows", "{" & Mid(json, 2) & "}")
End Function

Public Function LwDecideRowsRequest(ByVal theJobId, ByVal theStep, ByVal theDecisions, _
        ByVal theRest, ByVal theNote, ByVal theReviewer)
    Dim json
    json = ""
    If theJobId <> 0 Then json = json & ",""jobId"":" & LensworkValues.LwNumberText(CDbl(theJobId))
    If Len(theStep) > 0 Then json = json & ",""step"":" & LensworkJson.LwJsonText(theStep)
    If Len(theDecisions) > 0 Then json = json & ",""decisions"":" & theDecisions
    If Len(theRest) > 0 Then json = json & ",""rest"":" & LensworkJson.LwJsonText(theRest)
    If Len(theNote) > 0 Then json = json & ",""note"":" & LensworkJson.LwJsonText(theNote)
    If Len(theReviewer) > 0 Then json = json & ",""reviewer"":" & LensworkJson.LwJsonText(theReviewer)
    LwDecideRowsRequest = Array("/lenswork.v1.ReviewService/DecideRows", "{" & Mid(json, 2) & "}")
End Function

Public Function LwNewRowDecision(ByVal theRow, ByVal theVerdict, ByVal theEdits, _
        ByVal theRevision)
    Dim json
    json = ""
    If theRow <> 0 Then json = json & ",""row"":" & LensworkValues.LwNumberText(CDbl(theRow))
    If Len(theVerdict) > 0 Then json = json & ",""verdict"":" & LensworkJson.LwJsonText(theVerdict)
    If Len(theEdits) > 0 Then json = json & ",""edits"":" & theEdits
    If theRevision <> 0 Then json = json & ",""revision"":" & LensworkValues.LwNumberText(CDbl(theRevision))
    LwNewRowDecision = "{" & Mid(json, 2) & "}"
End Function

Public Function LwNewEdit(ByVal theField, ByVal theValue)
    Dim json
    json = ""
    If Len(theField) > 0 Then json = json & ",""field"":" & LensworkJson.LwJsonText(theField)
    If Not IsNull(theValue) Then json = json & ",""value"":" & LensworkJson.LwJsonText(theValue)
    LwNewEdit = "{" & Mid(json, 2) & "}"
End Function

Public Function LwListDecisionsRequest(ByVal theJobId, ByVal theStep, ByVal thePageSize, _
        ByVal thePageToken)
    Dim json
    json = ""
    If theJobId <> 0 Then json = json & ",""jobId"":" & LensworkValues.LwNumberText(CDbl(theJobId))
    If Len(theStep) > 0 Then json = json & ",""step"":" & LensworkJson.LwJsonText(theStep)
    If thePageSize <> 0 Then json = json & ",""pageSize"":" & CLng(thePageSize)
    If Len(thePageToken) > 0 Then json = json & ",""pageToken"":" & LensworkJson.LwJsonText(thePageToken)
    LwListDecisionsRequest = Array("/lenswork.v1.ReviewService/ListDecisions", "{" & Mid(json, 2) & "}")
End Function

Public Function LwListSchedulesRequest(ByVal thePageSize, ByVal thePageToken)
    Dim json
    json = ""
    If thePageSize <> 0 Then json = json & ",""pageSize"":" & CLng(thePageSize)
    If Len(thePageToken) > 0 Then json = json & ",""pageToken"":" & LensworkJson.LwJsonText(thePageToken)
    LwListSchedulesRequest = Array("/lenswork.v1.ScheduleService/ListSchedules", "{" & Mid(json, 2) & "}")
End Function

Public Function LwPauseScheduleRequest(ByVal theDsa)
    Dim json
    json = ""
    If Len(theDsa) > 0 Then json = json & ",""dsa"":" & LensworkJson.LwJsonText(theDsa)
    LwPauseScheduleRequest = Array("/lenswork.v1.ScheduleService/PauseSchedule", "{" & Mid(json, 2) & "}")
End Function

Public Function LwResumeScheduleRequest(ByVal theDsa)
    Dim json
    json = ""
    If Len(theDsa) > 0 Then json = json & ",""dsa"":" & LensworkJson.LwJsonText(theDsa)
    LwResumeScheduleRequest = Array("/lenswork.v1.ScheduleService/ResumeSchedule", "{" & Mid(json, 2) & "}")
End Function

Public Function LwBackfillRequest(ByVal theDsa, ByVal theStart, ByVal theEnd)
    Dim json
    json = ""
    If Len(theDsa) > 0 Then json = json & ",""dsa"":" & LensworkJson.LwJsonText(theDsa)
    If Len(theStart) > 0 Then json = json & ",""start"":" & LensworkJson.LwJsonText(theStart)
    If Len(theEnd) > 0 Then json = json & ",""end"":" & LensworkJson.LwJsonText(theEnd)
    LwBackfillRequest = Array("/lenswork.v1.ScheduleService/Backfill", "{" & Mid(json, 2) & "}")
End Function

Public Function LwPublishEventRequest(ByVal theName, ByVal theData, _
        ByVal theRequestId)
    Dim json
    json = ""
    If Len(theName) > 0 Then json = json & ",""name"":" & LensworkJson.LwJsonText(theName)
    If Len(theData) > 0 Then json = json & ",""data"":" & LensworkJson.LwJsonText(theData)
    If Len(theRequestId) > 0 Then json = json & ",""requestId"":" & LensworkJson.LwJsonText(theRequestId)
    LwPublishEventRequest = Array("/lenswork.v1.ScheduleService/PublishEvent", "{" & Mid(json, 2) & "}")
End Function

Public Function LwListVariablesRequest(ByVal theName, ByVal thePageSize, _
        ByVal thePageToken)
    Dim json
    json = ""
    If Len(theName) > 0 Then json = json & ",""name"":" & LensworkJson.LwJsonText(theName)
    If thePageSize <> 0 Then json = json & ",""pageSize"":" & CLng(thePageSize)
    If Len(thePageToken) > 0 Then json = json & ",""pageToken"":" & LensworkJson.LwJsonText(thePageToken)
    LwListVariablesRequest = Array("/lenswork.v1.VariableService/ListVariables", "{" & Mid(json, 2) & "}")
End Function

Public Function LwGetVariableRequest(ByVal theName, ByVal thePer)
    Dim json
    json = ""
    If Len(theName) > 0 Then json = json & ",""name"":" & LensworkJson.LwJsonText(theName)
    If Len(thePer) > 0 Then json = json & ",""per"":" & thePer
    LwGetVariableRequest = Array("/lenswork.v1.VariableService/GetVariable", "{" & Mid(json, 2) & "}")
End Function

Public Function LwSetVariableRequest(ByVal theName, ByVal thePer, _
        ByVal theValue)
    Dim json
    json = ""
    If Len(theName) > 0 Then json = json & ",""name"":" & LensworkJson.LwJsonText(theName)
    If Len(thePer) > 0 Then json = json & ",""per"":" & thePer
    If Len(theValue) > 0 Then json = json & ",""value"":" & LensworkJson.LwJsonText(theValue)
    LwSetVariableRequest = Array("/lenswork.v1.VariableService/SetVariable", "{" & Mid(json, 2) & "}")
End Function

Public Function LwResetVariableRequest(ByVal theName, ByVal thePer)
    Dim json
    json = ""
    If Len(theName) > 0 Then json = json & ",""name"":" & LensworkJson.LwJsonText(theName)
    If Len(thePer) > 0 Then json = json & ",""per"":" & thePer
    LwResetVariableRequest = Array("/lenswork.v1.VariableService/ResetVariable", "{" & Mid(json, 2) & "}")
End Function

Public Function LwListVariableHistoryRequest(ByVal theName, ByVal thePer, _
        ByVal thePageSize, ByVal thePageToken)
    Dim json
    json = ""
    If Len(theName) > 0 Then json = json & ",""name"":" & LensworkJson.LwJsonText(theName)
    If Len(thePer) > 0 Then json = json & ",""per"":" & thePer
    If thePageSize <> 0 Then json = json & ",""pageSize"":" & CLng(thePageSize)
    If Len(thePageToken) > 0 Then json = json & ",""pageToken"":" & LensworkJson.LwJsonText(thePageToken)
    LwListVariableHistoryRequest = Array("/lenswork.v1.VariableService/ListVariableHistory", "{" & Mid(json, 2) & "}")
End Function

Public Function LwListDsasResponse_Dsas(ByRef parsed)
    LwListDsasResponse_Dsas = LensworkJson.LwMember(parsed, "dsas", Array())
End Function

Public Function LwDsa_Name(ByRef parsed)
    LwDsa_Name = LensworkJson.LwMember(parsed, "name", "")
End Function

Public Function LwDsa_Description(ByRef parsed)
    LwDsa_Description = LensworkJson.LwMember(parsed, "description", "")
End Function

Public Function LwDsa_InputFields(ByRef parsed)
    LwDsa_InputFields = LensworkJson.LwMember(parsed, "inputFields", Array())
End Function

Public Function LwDsa_Params(ByRef parsed)
    LwDsa_Params = LensworkJson.LwMember(parsed, "params", Array())
End Function

Public Function LwDsa_Outputs(ByRef parsed)
    LwDsa_Outputs = LensworkJson.LwMember(parsed, "outputs", Array())
End Function

Public Function LwDsa_InputKind(ByRef parsed)
    LwDsa_InputKind = LensworkJson.LwMember(parsed, "inputKind", "")
End Function

Public Function LwDsa_QueryParamCount(ByRef parsed)
    LwDsa_QueryParamCount = CLng(LensworkJson.LwMember(parsed, "queryParamCount", "0"))
End Function

Public Function LwDsa_Connections(ByRef parsed)
    LwDsa_Connections = LensworkJson.LwMember(parsed, "connections", Array())
End Function

Public Function LwDsa_Version(ByRef parsed)
    LwDsa_Version = LensworkJson.LwMember(parsed, "version", "")
End Function

Public Function LwField_Name(ByRef parsed)
    LwField_Name = LensworkJson.LwMember(parsed, "name", "")
End Function

Public Function LwField_Type(ByRef parsed)
    LwField_Type = LensworkJson.LwMember(parsed, "type", "")
End Function

Public Function LwParam_Name(ByRef parsed)
    LwParam_Name = LensworkJson.LwMember(parsed, "name", "")
End Function

Public Function LwParam_Type(ByRef parsed)
    LwParam_Type = LensworkJson.LwMember(parsed, "type", "")
End Function

Public Function LwParam_Description(ByRef parsed)
    LwParam_Description = LensworkJson.LwMember(parsed, "description", "")
End Function

Public Function LwParam_DefaultValue(ByRef parsed)
    LwParam_DefaultValue = LensworkJson.LwMember(parsed, "defaultValue", "")
End Function

Public Function LwParam_HasDefaultValue(ByRef parsed)
    LwParam_HasDefaultValue = Not IsNull(LensworkJson.LwMember(parsed, "defaultValue", Null))
End Function

Public Function LwParam_OneOf(ByRef parsed)
    LwParam_OneOf = LensworkJson.LwMember(parsed, "oneOf", Array())
End Function

Public Function LwOutput_Name(ByRef parsed)
    LwOutput_Name = LensworkJson.LwMember(parsed, "name", "")
End Function

Public Function LwOutput_Fields(ByRef parsed)
    LwOutput_Fields = LensworkJson.LwMember(parsed, "fields", Array())
End Function

Public Function LwGetDsaResponse_Dsa(ByRef parsed)
    LwGetDsaResponse_Dsa = LensworkJson.LwMember(parsed, "dsa", Array())
End Function

Public Function LwGetServerInfoResponse_Version(ByRef parsed)
    LwGetServerInfoResponse_Version = LensworkJson.LwMember(parsed, "version", "")
End Function

Public Function LwGetServerInfoResponse_LowSlots(ByRef parsed)
    LwGetServerInfoResponse_LowSlots = CLng(LensworkJson.LwMember(parsed, "lowSlots", "0"))
End Function

Public Function LwGetServerInfoResponse_MediumSlots(ByRef parsed)
    LwGetServerInfoResponse_MediumSlots = CLng(LensworkJson.LwMember(parsed, "mediumSlots", "0"))
End Function

Public Function LwGetServerInfoResponse_HighSlots(ByRef parsed)
    LwGetServerInfoResponse_HighSlots = CLng(LensworkJson.LwMember(parsed, "highSlots", "0"))
End Function

Public Function LwGetServerInfoResponse_MaxMessageBytes(ByRef parsed)
    LwGetServerInfoResponse_MaxMessageBytes = CDbl(LensworkJson.LwMember(parsed, "maxMessageBytes", "0"))
End Function

Public Function LwGetServerInfoResponse_Problems(ByRef parsed)
    LwGetServerInfoResponse_Problems = LensworkJson.LwMember(parsed, "problems", Array())
End Function

Public Function LwStartJobResponse_JobId(ByRef parsed)
    LwStartJobResponse_JobId = CDbl(LensworkJson.LwMember(parsed, "jobId", "0"))
End Function

Public Function LwStartArrResponse_JobId(ByRef parsed)
    LwStartArrResponse_JobId = CDbl(LensworkJson.LwMember(parsed, "jobId", "0"))
End Function

Public Function LwStartDbResponse_JobId(ByRef parsed)
    LwStartDbResponse_JobId = CDbl(LensworkJson.LwMember(parsed, "jobId", "0"))
End Function

Public Function LwCreateUploadResponse_UploadId(ByRef parsed)
    LwCreateUploadResponse_UploadId = LensworkJson.LwMember(parsed, "uploadId", "")
End Function

Public Function LwAppendUploadResponse_Offset(ByRef parsed)
    LwAppendUploadResponse_Offset = CDbl(LensworkJson.LwMember(parsed, "offset", "0"))
End Function

Public Function LwAppendUploadResponse_JobId(ByRef parsed)
    LwAppendUploadResponse_JobId = CDbl(LensworkJson.LwMember(parsed, "jobId", "0"))
End Function

Public Function LwGetJobResponse_Job(ByRef parsed)
    LwGetJobResponse_Job = LensworkJson.LwMember(parsed, "job", Array())
End Function

Public Function LwJob_Id(ByRef parsed)
    LwJob_Id = CDbl(LensworkJson.LwMember(parsed, "id", "0"))
End Function

Public Function LwJob_Dsa(ByRef parsed)
    LwJob_Dsa = LensworkJson.LwMember(parsed, "dsa", "")
End Function

Public Function LwJob_State(ByRef parsed)
    LwJob_State = LensworkJson.LwMember(parsed, "state", "")
End Function

Public Function LwJob_ResultsRetrieved(ByRef parsed)
    LwJob_ResultsRetrieved = LensworkJson.LwMember(parsed, "resultsRetrieved", False)
End Function

Public Function LwJob_Error(ByRef parsed)
    LwJob_Error = LensworkJson.LwMember(parsed, "error", Array())
End Function

Public Function LwJob_CreateTime(ByRef parsed)
    LwJob_CreateTime = LensworkJson.LwMember(parsed, "createTime", "")
End Function

Public Function LwJob_StartTime(ByRef parsed)
    LwJob_StartTime = LensworkJson.LwMember(parsed, "startTime", "")
End Function

Public Function LwJob_EndTime(ByRef parsed)
    LwJob_EndTime = LensworkJson.LwMember(parsed, "endTime", "")
End Function

Public Function LwJob_Steps(ByRef parsed)
    LwJob_Steps = LensworkJson.LwMember(parsed, "steps", Array())
End Function

Public Function LwJob_Priority(ByRef parsed)
    LwJob_Priority = LensworkJson.LwMember(parsed, "priority", "")
End Function

Public Function LwJob_Description(ByRef parsed)
    LwJob_Description = LensworkJson.LwMember(parsed, "description", "")
End Function

Public Function LwJob_Locale(ByRef parsed)
    LwJob_Locale = LensworkJson.LwMember(parsed, "locale", "")
End Function

Public Function LwJob_Params(ByRef parsed)
    LwJob_Params = LensworkJson.LwMember(parsed, "params", Array())
End Function

Public Function LwJob_Separator(ByRef parsed)
    LwJob_Separator = LensworkJson.LwMember(parsed, "separator", "")
End Function

Public Function LwJob_ExpireTime(ByRef parsed)
    LwJob_ExpireTime = LensworkJson.LwMember(parsed, "expireTime", "")
End Function

Public Function LwJob_Input(ByRef parsed)
    LwJob_Input = LensworkJson.LwMember(parsed, "input", Array())
End Function

Public Function LwJob_Owner(ByRef parsed)
    LwJob_Owner = LensworkJson.LwMember(parsed, "owner", "")
End Function

Public Function LwJob_PlanTime(ByRef parsed)
    LwJob_PlanTime = LensworkJson.LwMember(parsed, "planTime", "")
End Function

Public Function LwJob_ParentId(ByRef parsed)
    LwJob_ParentId = CDbl(LensworkJson.LwMember(parsed, "parentId", "0"))
End Function

Public Function LwJob_Deliveries(ByRef parsed)
    LwJob_Deliveries = LensworkJson.LwMember(parsed, "deliveries", Array())
End Function

Public Function LwJobError_Reason(ByRef parsed)
    LwJobError_Reason = LensworkJson.LwMember(parsed, "reason", "")
End Function

Public Function LwJobError_Message(ByRef parsed)
    LwJobError_Message = LensworkJson.LwMember(parsed, "message", "")
End Function

Public Function LwJobError_Step(ByRef parsed)
    LwJobError_Step = LensworkJson.LwMember(parsed, "step", "")
End Function

Public Function LwJobStep_Name(ByRef parsed)
    LwJobStep_Name = LensworkJson.LwMember(parsed, "name", "")
End Function

Public Function LwJobStep_IsOutput(ByRef parsed)
    LwJobStep_IsOutput = LensworkJson.LwMember(parsed, "isOutput", False)
End Function

Public Function LwJobStep_State(ByRef parsed)
    LwJobStep_State = LensworkJson.LwMember(parsed, "state", "")
End Function

Public Function LwJobStep_RowsIn(ByRef parsed)
    LwJobStep_RowsIn = CDbl(LensworkJson.LwMember(parsed, "rowsIn", "0"))
End Function

Public Function LwJobStep_RowsOut(ByRef parsed)
    LwJobStep_RowsOut = CDbl(LensworkJson.LwMember(parsed, "rowsOut", "0"))
End Function

Public Function LwJobStep_RowsRejected(ByRef parsed)
    LwJobStep_RowsRejected = CDbl(LensworkJson.LwMember(parsed, "rowsRejected", "0"))
End Function

Public Function LwJobStep_Duration(ByRef parsed)
    LwJobStep_Duration = LensworkValues.LwNumberOf(Replace(LensworkJson.LwMember(parsed, "duration", "0s"), "s", ""))
End Function

Public Function LwJobStep_Kind(ByRef parsed)
    LwJobStep_Kind = LensworkJson.LwMember(parsed, "kind", "")
End Function

Public Function LwJobStep_ResultsRetrieved(ByRef parsed)
    LwJobStep_ResultsRetrieved = LensworkJson.LwMember(parsed, "resultsRetrieved", False)
End Function

Public Function LwJobStep_RowsInserted(ByRef parsed)
    LwJobStep_RowsInserted = CDbl(LensworkJson.LwMember(parsed, "rowsInserted", "0"))
End Function

Public Function LwJobStep_RowsUpdated(ByRef parsed)
    LwJobStep_RowsUpdated = CDbl(LensworkJson.LwMember(parsed, "rowsUpdated", "0"))
End Function

Public Function LwJobStep_RowsDeleted(ByRef parsed)
    LwJobStep_RowsDeleted = CDbl(LensworkJson.LwMember(parsed, "rowsDeleted", "0"))
End Function

Public Function LwDelivery_Step(ByRef parsed)
    LwDelivery_Step = LensworkJson.LwMember(parsed, "step", "")
End Function

Public Function LwDelivery_Email(ByRef parsed)
    LwDelivery_Email = LensworkJson.LwMember(parsed, "email", Array())
End Function

Public Function LwDelivery_Ftp(ByRef parsed)
    LwDelivery_Ftp = LensworkJson.LwMember(parsed, "ftp", "")
End Function

Public Function LwDelivery_State(ByRef parsed)
    LwDelivery_State = LensworkJson.LwMember(parsed, "state", "")
End Function

Public Function LwDelivery_Files(ByRef parsed)
    LwDelivery_Files = LensworkJson.LwMember(parsed, "files", Array())
End Function

Public Function LwDelivery_Attempts(ByRef parsed)
    LwDelivery_Attempts = CLng(LensworkJson.LwMember(parsed, "attempts", "0"))
End Function

Public Function LwDelivery_Error(ByRef parsed)
    LwDelivery_Error = LensworkJson.LwMember(parsed, "error", "")
End Function

Public Function LwDelivery_NextAttemptTime(ByRef parsed)
    LwDelivery_NextAttemptTime = LensworkJson.LwMember(parsed, "nextAttemptTime", "")
End Function

Public Function LwDelivery_EndTime(ByRef parsed)
    LwDelivery_EndTime = LensworkJson.LwMember(parsed, "endTime", "")
End Function

Public Function LwDelivery_MayBeRepeated(ByRef parsed)
    LwDelivery_MayBeRepeated = LensworkJson.LwMember(parsed, "mayBeRepeated", False)
End Function

Public Function LwListJobsResponse_Jobs(ByRef parsed)
    LwListJobsResponse_Jobs = LensworkJson.LwMember(parsed, "jobs", Array())
End Function

Public Function LwListJobsResponse_NextPageToken(ByRef parsed)
    LwListJobsResponse_NextPageToken = LensworkJson.LwMember(parsed, "nextPageToken", "")
End Function

Public Function LwGetJobLogResponse_Entries(ByRef parsed)
    LwGetJobLogResponse_Entries = LensworkJson.LwMember(parsed, "entries", Array())
End Function

Public Function LwLogEntry_Time(ByRef parsed)
    LwLogEntry_Time = LensworkJson.LwMember(parsed, "time", "")
End Function

Public Function LwLogEntry_Level(ByRef parsed)
    LwLogEntry_Level = LensworkJson.LwMember(parsed, "level", "")
End Function

Public Function LwLogEntry_Step(ByRef parsed)
    LwLogEntry_Step = LensworkJson.LwMember(parsed, "step", "")
End Function

Public Function LwLogEntry_Message(ByRef parsed)
    LwLogEntry_Message = LensworkJson.LwMember(parsed, "message", "")
End Function

Public Function LwCancelJobResponse_Job(ByRef parsed)
    LwCancelJobResponse_Job = LensworkJson.LwMember(parsed, "job", Array())
End Function

Public Function LwRetryJobResponse_Job(ByRef parsed)
    LwRetryJobResponse_Job = LensworkJson.LwMember(parsed, "job", Array())
End Function

Public Function LwListResultRowsResponse_Schema(ByRef parsed)
    LwListResultRowsResponse_Schema = LensworkJson.LwMember(parsed, "schema", Array())
End Function

Public Function LwListResultRowsResponse_Records(ByRef parsed)
    LwListResultRowsResponse_Records = LensworkJson.LwMember(parsed, "records", Array())
End Function

Public Function LwListResultRowsResponse_NextPageToken(ByRef parsed)
    LwListResultRowsResponse_NextPageToken = LensworkJson.LwMember(parsed, "nextPageToken", "")
End Function

Public Function LwListResultRowsResponse_Offset(ByRef parsed)
    LwListResultRowsResponse_Offset = CDbl(LensworkJson.LwMember(parsed, "offset", "0"))
End Function

Public Function LwListResultRowsResponse_TotalSize(ByRef parsed)
    LwListResultRowsResponse_TotalSize = CDbl(LensworkJson.LwMember(parsed, "totalSize", "0"))
End Function

Public Function LwRecord_Fields(ByRef parsed)
    LwRecord_Fields = LensworkJson.LwMember(parsed, "fields", Array())
End Function

Public Function LwRecord_Nulls(ByRef parsed)
    LwRecord_Nulls = LensworkJson.LwMember(parsed, "nulls", Array())
End Function

Public Function LwListReviewsResponse_Reviews(ByRef parsed)
    LwListReviewsResponse_Reviews = LensworkJson.LwMember(parsed, "reviews", Array())
End Function

Public Function LwListReviewsResponse_NextPageToken(ByRef parsed)
    LwListReviewsResponse_NextPageToken = LensworkJson.LwMember(parsed, "nextPageToken", "")
End Function

Public Function LwReview_JobId(ByRef parsed)
    LwReview_JobId = CDbl(LensworkJson.LwMember(parsed, "jobId", "0"))
End Function

Public Function LwReview_Step(ByRef parsed)
    LwReview_Step = LensworkJson.LwMember(parsed, "step", "")
End Function

Public Function LwReview_Dsa(ByRef parsed)
    LwReview_Dsa = LensworkJson.LwMember(parsed, "dsa", "")
End Function

Public Function LwReview_State(ByRef parsed)
    LwReview_State = LensworkJson.LwMember(parsed, "state", "")
End Function

Public Function LwReview_Instructions(ByRef parsed)
    LwReview_Instructions = LensworkJson.LwMember(parsed, "instructions", "")
End Function

Public Function LwReview_Reviewers(ByRef parsed)
    LwReview_Reviewers = LensworkJson.LwMember(parsed, "reviewers", Array())
End Function

Public Function LwReview_EditableFields(ByRef parsed)
    LwReview_EditableFields = LensworkJson.LwMember(parsed, "editableFields", Array())
End Function

Public Function LwReview_RowCount(ByRef parsed)
    LwReview_RowCount = CDbl(LensworkJson.LwMember(parsed, "rowCount", "0"))
End Function

Public Function LwReview_ApprovedCount(ByRef parsed)
    LwReview_ApprovedCount = CDbl(LensworkJson.LwMember(parsed, "approvedCount", "0"))
End Function

Public Function LwReview_RejectedCount(ByRef parsed)
    LwReview_RejectedCount = CDbl(LensworkJson.LwMember(parsed, "rejectedCount", "0"))
End Function

Public Function LwReview_OpenTime(ByRef parsed)
    LwReview_OpenTime = LensworkJson.LwMember(parsed, "openTime", "")
End Function

Public Function LwReview_Deadline(ByRef parsed)
    LwReview_Deadline = LensworkJson.LwMember(parsed, "deadline", "")
End Function

Public Function LwReview_CloseTime(ByRef parsed)
    LwReview_CloseTime = LensworkJson.LwMember(parsed, "closeTime", "")
End Function

Public Function LwGetReviewResponse_Review(ByRef parsed)
    LwGetReviewResponse_Review = LensworkJson.LwMember(parsed, "review", Array())
End Function

Public Function LwListReviewRowsResponse_Review(ByRef parsed)
    LwListReviewRowsResponse_Review = LensworkJson.LwMember(parsed, "review", Array())
End Function

Public Function LwListReviewRowsResponse_Schema(ByRef parsed)
    LwListReviewRowsResponse_Schema = LensworkJson.LwMember(parsed, "schema", Array())
End Function

Public Function LwListReviewRowsResponse_Rows(ByRef parsed)
    LwListReviewRowsResponse_Rows = LensworkJson.LwMember(parsed, "rows", Array())
End Function

Public Function LwListReviewRowsResponse_NextPageToken(ByRef parsed)
    LwListReviewRowsResponse_NextPageToken = LensworkJson.LwMember(parsed, "nextPageToken", "")
End Function

Public Function LwReviewRow_Row(ByRef parsed)
    LwReviewRow_Row = CDbl(LensworkJson.LwMember(parsed, "row", "0"))
End Function

Public Function LwReviewRow_Record(ByRef parsed)
    LwReviewRow_Record = LensworkJson.LwMember(parsed, "record", Array())
End Function

Public Function LwReviewRow_Decision(ByRef parsed)
    LwReviewRow_Decision = LensworkJson.LwMember(parsed, "decision", Array())
End Function

Public Function LwReviewRow_Original(ByRef parsed)
    LwReviewRow_Original = LensworkJson.LwMember(parsed, "original", Array())
End Function

Public Function LwDecision_Revision(ByRef parsed)
    LwDecision_Revision = CDbl(LensworkJson.LwMember(parsed, "revision", "0"))
End Function

Public Function LwDecision_Verdict(ByRef parsed)
    LwDecision_Verdict = LensworkJson.LwMember(parsed, "verdict", "")
End Function

Public Function LwDecision_Reviewer(ByRef parsed)
    LwDecision_Reviewer = LensworkJson.LwMember(parsed, "reviewer", "")
End Function

Public Function LwDecision_Time(ByRef parsed)
    LwDecision_Time = LensworkJson.LwMember(parsed, "time", "")
End Function

Public Function LwDecision_Note(ByRef parsed)
    LwDecision_Note = LensworkJson.LwMember(parsed, "note", "")
End Function

Public Function LwDecision_Edits(ByRef parsed)
    LwDecision_Edits = LensworkJson.LwMember(parsed, "edits", Array())
End Function

Public Function LwDecision_Rows(ByRef parsed)
    LwDecision_Rows = LensworkJson.LwMember(parsed, "rows", Array())
End Function

Public Function LwEdit_Field(ByRef parsed)
    LwEdit_Field = LensworkJson.LwMember(parsed, "field", "")
End Function

Public Function LwEdit_Value(ByRef parsed)
    LwEdit_Value = LensworkJson.LwMember(parsed, "value", "")
End Function

Public Function LwEdit_HasValue(ByRef parsed)
    LwEdit_HasValue = Not IsNull(LensworkJson.LwMember(parsed, "value", Null))
End Function

Public Function LwRowRange_First(ByRef parsed)
    LwRowRange_First = CDbl(LensworkJson.LwMember(parsed, "first", "0"))
End Function

Public Function LwRowRange_Last(ByRef parsed)
    LwRowRange_Last = CDbl(LensworkJson.LwMember(parsed, "last", "0"))
End Function

Public Function LwDecideRowsResponse_Review(ByRef parsed)
    LwDecideRowsResponse_Review = LensworkJson.LwMember(parsed, "review", Array())
End Function

Public Function LwDecideRowsResponse_Revisions(ByRef parsed)
    LwDecideRowsResponse_Revisions = LensworkJson.LwMember(parsed, "revisions", Array())
End Function

Public Function LwListDecisionsResponse_Decisions(ByRef parsed)
    LwListDecisionsResponse_Decisions = LensworkJson.LwMember(parsed, "decisions", Array())
End Function

Public Function LwListDecisionsResponse_NextPageToken(ByRef parsed)
    LwListDecisionsResponse_NextPageToken = LensworkJson.LwMember(parsed, "nextPageToken", "")
End Function

Public Function LwListSchedulesResponse_Schedules(ByRef parsed)
    LwListSchedulesResponse_Schedules = LensworkJson.LwMember(parsed, "schedules", Array())
End Function

Public Function LwListSchedulesResponse_NextPageToken(ByRef parsed)
    LwListSchedulesResponse_NextPageToken = LensworkJson.LwMember(parsed, "nextPageToken", "")
End Function

Public Function LwSchedule_Dsa(ByRef parsed)
    LwSchedule_Dsa = LensworkJson.LwMember(parsed, "dsa", "")
End Function

Public Function LwSchedule_Cron(ByRef parsed)
    LwSchedule_Cron = LensworkJson.LwMember(parsed, "cron", "")
End Function

Public Function LwSchedule_Timezone(ByRef parsed)
    LwSchedule_Timezone = LensworkJson.LwMember(parsed, "timezone", "")
End Function

Public Function LwSchedule_Paused(ByRef parsed)
    LwSchedule_Paused = LensworkJson.LwMember(parsed, "paused", False)
End Function

Public Function LwSchedule_NextTime(ByRef parsed)
    LwSchedule_NextTime = LensworkJson.LwMember(parsed, "nextTime", "")
End Function

Public Function LwSchedule_LastJobId(ByRef parsed)
    LwSchedule_LastJobId = CDbl(LensworkJson.LwMember(parsed, "lastJobId", "0"))
End Function

Public Function LwPauseScheduleResponse_Schedule(ByRef parsed)
    LwPauseScheduleResponse_Schedule = LensworkJson.LwMember(parsed, "schedule", Array())
End Function

Public Function LwResumeScheduleResponse_Schedule(ByRef parsed)
    LwResumeScheduleResponse_Schedule = LensworkJson.LwMember(parsed, "schedule", Array())
End Function

Public Function LwBackfillResponse_JobIds(ByRef parsed)
    LwBackfillResponse_JobIds = LensworkJson.LwMember(parsed, "jobIds", Array())
End Function

Public Function LwPublishEventResponse_JobIds(ByRef parsed)
    LwPublishEventResponse_JobIds = LensworkJson.LwMember(parsed, "jobIds", Array())
End Function

Public Function LwListVariablesResponse_Variables(ByRef parsed)
    LwListVariablesResponse_Variables = LensworkJson.LwMember(parsed, "variables", Array())
End Function

Public Function LwListVariablesResponse_NextPageToken(ByRef parsed)
    LwListVariablesResponse_NextPageToken = LensworkJson.LwMember(parsed, "nextPageToken", "")
End Function

Public Function LwVariable_Name(ByRef parsed)
    LwVariable_Name = LensworkJson.LwMember(parsed, "name", "")
End Function

Public Function LwVariable_Per(ByRef parsed)
    LwVariable_Per = LensworkJson.LwMember(parsed, "per", Array())
End Function

Public Function LwVariable_Value(ByRef parsed)
    LwVariable_Value = LensworkJson.LwMember(parsed, "value", "")
End Function

Public Function LwVariable_HasValue(ByRef parsed)
    LwVariable_HasValue = Not IsNull(LensworkJson.LwMember(parsed, "value", Null))
End Function

Public Function LwVariable_IsDefault(ByRef parsed)
    LwVariable_IsDefault = LensworkJson.LwMember(parsed, "isDefault", False)
End Function

Public Function LwVariable_Type(ByRef parsed)
    LwVariable_Type = LensworkJson.LwMember(parsed, "type", "")
End Function

Public Function LwVariable_Description(ByRef parsed)
    LwVariable_Description = LensworkJson.LwMember(parsed, "description", "")
End Function

Public Function LwVariable_Revision(ByRef parsed)
    LwVariable_Revision = CDbl(LensworkJson.LwMember(parsed, "revision", "0"))
End Function

Public Function LwVariable_UpdateTime(ByRef parsed)
    LwVariable_UpdateTime = LensworkJson.LwMember(parsed, "updateTime", "")
End Function

Public Function LwVariable_JobId(ByRef parsed)
    LwVariable_JobId = CDbl(LensworkJson.LwMember(parsed, "jobId", "0"))
End Function

Public Function LwVariable_SetBy(ByRef parsed)
    LwVariable_SetBy = LensworkJson.LwMember(parsed, "setBy", "")
End Function

Public Function LwGetVariableResponse_Variable(ByRef parsed)
    LwGetVariableResponse_Variable = LensworkJson.LwMember(parsed, "variable", Array())
End Function

Public Function LwSetVariableResponse_Variable(ByRef parsed)
    LwSetVariableResponse_Variable = LensworkJson.LwMember(parsed, "variable", Array())
End Function

Public Function LwResetVariableResponse_Variable(ByRef parsed)
    LwResetVariableResponse_Variable = LensworkJson.LwMember(parsed, "variable", Array())
End Function

Public Function LwListVariableHistoryResponse_Values(ByRef parsed)
    LwListVariableHistoryResponse_Values = LensworkJson.LwMember(parsed, "values", Array())
End Function

Public Function LwListVariableHistoryResponse_NextPageToken(ByRef parsed)
    LwListVariableHistoryResponse_NextPageToken = LensworkJson.LwMember(parsed, "nextPageToken", "")
End Function
End Class

Class LensworkProcessMap
' A DSA in the server's catalogue, or why it could not be read.

Private mOutcome
Private mDsa

Public Property Get IsError()
    IsError = (mOutcome.Code <> 0)
End Property

Public Property Get errorCode()
    errorCode = mOutcome.Code
End Property

Public Property Get errorMsg()
    errorMsg = mOutcome.Message
End Property

Public Property Get Name()
    Name = LensworkWire.LwDsa_Name(mDsa)
End Property

Public Property Get Description()
    Description = LensworkWire.LwDsa_Description(mDsa)
End Property

' Of JobStep: one, named input, unless the DSA has no input.
Public Property Get inputSteps()
    Dim found, kind
    kind = ""
    Set found = New Collection
    kind = LensworkWire.LwDsa_InputKind(mDsa)
    If kind = "INPUT_KIND_ROWS" Or kind = "INPUT_KIND_QUERY" Then
        found.Add NewStep("input", False, LensworkWire.LwDsa_InputFields(mDsa))
    End If
    inputSteps = found.Items
End Property

' Of JobStep.
Public Property Get outputSteps()
    Dim found, outputs, i
    i = 0
    Set found = New Collection
    outputs = LensworkWire.LwDsa_Outputs(mDsa)
    For i = 0 To UBound(outputs)
        found.Add NewStep(LensworkWire.LwOutput_Name(outputs(i)), True, LensworkWire.LwOutput_Fields(outputs(i)))
    Next
    outputSteps = found.Items
End Property

Public Property Get dbConnections()
    dbConnections = LensworkArrays.LwCollectionOf(LensworkWire.LwDsa_Connections(mDsa)).Items
End Property

' The names that Job.setParam takes.
Public Property Get paramNames()
    Dim found, params, i
    i = 0
    Set found = New Collection
    params = LensworkWire.LwDsa_Params(mDsa)
    For i = 0 To UBound(params)
        found.Add LensworkWire.LwParam_Name(params(i))
    Next
    paramNames = found.Items
End Property

' How many values Job.startDb needs.
Public Property Get queryParamCount()
    queryParamCount = LensworkWire.LwDsa_QueryParamCount(mDsa)
End Property

Public Sub Prepare(ByVal outcome, ByRef dsa)
    Set mOutcome = outcome
    mDsa = dsa
End Sub

Private Function NewStep(ByVal stepName, ByVal isOutput, ByRef fields)
    Dim made
    Set made = New LensworkJobStep
    made.PrepareForCatalogue stepName, isOutput, fields
    Set NewStep = made
End Function
End Class

Class TransformServer
' A Lenswork server: where it is, what it can run, and its jobs.

' host:port or http://host:port; for TLS, https://host:port.
Public Url
Public Token
' For how many seconds a call goes on without progress. It does not limit how long a job may take.
Public Timeout
' The W3C header that makes jobs part of the caller's trace. If empty, none is sent.
Public traceParent

Private Sub Class_Initialize()
    Url = "127.0.0.1:2229"
    Token = ""
    Timeout = 30
    traceParent = ""
End Sub

' Internal. Given "oJob.DataServer = server", without Set, VBScript passes this default member in the server's place.
Public Default Property Get Boxed()
    Dim box
    ReDim box(0)
    Set box(0) = Me
    Boxed = box
End Property

' Whether the server answers at the first try, even if only to refuse the token or to say that it is busy.
Public Function ping()
    Dim code
    code = 0
    code = LensworkCalls.LwCallOnce(Me, LensworkWire.LwGetServerInfoRequest()).Code
    ping = (code = 0 Or code = LENSWORK_UNAUTHENTICATED Or code = LENSWORK_PERMISSION_DENIED Or _
        code = LENSWORK_OVERLOADED)
End Function

' For polling, the same in every host. It does not call the server.
Public Sub Pause(ByVal milliseconds)
    LensworkPlatform.LwPause milliseconds / 1000
End Sub

Public Function getJob(ByVal jobId)
    Dim reply
    Set reply = LensworkCalls.LwCall(Me, LensworkWire.LwGetJobRequest(jobId, 0))
    Set getJob = NewJob(reply, LensworkWire.LwGetJobResponse_Job(reply.Body))
End Function

' Of Job, newest first: at most mostJobs of those that the token may see.
Public Function getJobs(ByVal mostJobs)
    Dim reply, found, jobs, pageToken
    pageToken = ""
    Dim wanted, pageSize, i
    wanted = 0: pageSize = 0: i = 0
    Set found = New Collection
    Set reply = New LensworkReply
    wanted = CLng(mostJobs)
    Do While wanted > 0
        If wanted > 1000 Then pageSize = 1000 Else pageSize = wanted
        Set reply = LensworkCalls.LwCall(Me, LensworkWire.LwListJobsRequest(pageSize, pageToken, "", "", 0))
        jobs = LensworkWire.LwListJobsResponse_Jobs(reply.Body)
        For i = 0 To UBound(jobs)
            found.Add NewJob(reply, jobs(i))
        Next
        wanted = wanted - (UBound(jobs) + 1)
        pageToken = LensworkWire.LwListJobsResponse_NextPageToken(reply.Body)
        If Len(pageToken) = 0 Then Exit Do
    Loop
    Set getJobs = LensworkResults.LwListOf(reply, found)
End Function

' Of ProcessMap.
Public Function getProcessMaps()
    Dim reply, found, dsas, i
    i = 0
    Set found = New Collection
    Set reply = LensworkCalls.LwCall(Me, LensworkWire.LwListDsasRequest())
    dsas = LensworkWire.LwListDsasResponse_Dsas(reply.Body)
    For i = 0 To UBound(dsas)
        found.Add NewProcessMap(reply, dsas(i))
    Next
    Set getProcessMaps = LensworkResults.LwListOf(reply, found)
End Function

Public Function getProcessMap(ByVal dsaName)
    Dim reply
    Set reply = LensworkCalls.LwCall(Me, LensworkWire.LwGetDsaRequest(dsaName))
    Set getProcessMap = NewProcessMap(reply, LensworkWire.LwGetDsaResponse_Dsa(reply.Body))
End Function

' per is as in Array("supplier", "acme"), or Array() for a variable that has no per.
Public Function getVariable(ByVal variableName, ByRef per)
    Dim reply, perJson
    perJson = ""
    Set reply = Checked(LensworkInput.LwEncodePer(per, perJson))
    If reply.Code = 0 Then Set reply = LensworkCalls.LwCall(Me, LensworkWire.LwGetVariableRequest(variableName, perJson))
    Set getVariable = NewVariable(reply, LensworkWire.LwGetVariableResponse_Variable(reply.Body))
End Function

' Waits for the jobs that write the variable.
' The call is sent once, since a repeat could undo a job's change. After UNAVAILABLE it may have been done.
Public Function setVariable(ByVal variableName, ByRef per, _
        ByVal newValue)
    Dim reply, perJson, text, problem
    perJson = "": text = "": problem = ""
    problem = LensworkValues.LwTextOf(LensworkValues.LwValueOf(newValue), text)
    If Len(problem) > 0 Then problem = "the value " & problem Else problem = LensworkInput.LwEncodePer(per, perJson)
    Set reply = Checked(problem)
    If reply.Code = 0 Then Set reply = LensworkCalls.LwCallOnceReachable(Me, LensworkWire.LwSetVariableRequest(variableName, perJson, text))
    Set setVariable = NewVariable(reply, LensworkWire.LwSetVariableResponse_Variable(reply.Body))
End Function

' The same, to give it its default again.
Public Function resetVariable(ByVal variableName, ByRef per)
    Dim reply, perJson
    perJson = ""
    Set reply = Checked(LensworkInput.LwEncodePer(per, perJson))
    If reply.Code = 0 Then Set reply = LensworkCalls.LwCallOnceReachable(Me, LensworkWire.LwResetVariableRequest(variableName, perJson))
    Set resetVariable = NewVariable(reply, LensworkWire.LwResetVariableResponse_Variable(reply.Body))
End Function

' Of LensworkReview, newest first: the open ones that the token may decide, or all of them.
Public Function getReviews(ByVal mostReviews, ByVal alsoPast)
    Dim reply, found, reviews, pageToken
    pageToken = ""
    Dim wanted, i
    wanted = 0: i = 0
    Set found = New Collection
    Set reply = New LensworkReply
    wanted = CLng(mostReviews)
    Do While wanted > 0
        Set reply = LensworkCalls.LwCall(Me, LensworkWire.LwListReviewsRequest(wanted, pageToken, alsoPast))
        reviews = LensworkWire.LwListReviewsResponse_Reviews(reply.Body)
        For i = 0 To UBound(reviews)
            ' A page ends with all the reviews of a job, and so may be too long.
            If i < wanted Then found.Add NewReview(reply, reviews(i))
        Next
        wanted = wanted - (UBound(reviews) + 1)
        pageToken = LensworkWire.LwListReviewsResponse_NextPageToken(reply.Body)
        If Len(pageToken) = 0 Then Exit Do
    Loop
    Set getReviews = LensworkResults.LwListOf(reply, found)
End Function

' An empty stepName means the job's only review, or its only open one.
Public Function getReview(ByVal jobId, ByVal stepName)
    Dim reply
    Set reply = LensworkCalls.LwCall(Me, LensworkWire.LwGetReviewRequest(jobId, stepName))
    Set getReview = NewReview(reply, LensworkWire.LwGetReviewResponse_Review(reply.Body))
End Function

Private Function Checked(ByVal problem)
    If Len(problem) > 0 Then
        Set Checked = LensworkCalls.LwFailure(LENSWORK_INVALID_INPUT, problem)
    Else
        Set Checked = New LensworkReply
    End If
End Function

Private Function NewVariable(ByVal reply, ByRef variableMessage)
    Dim made
    Set made = New LensworkVariable
    made.Prepare reply, variableMessage
    Set NewVariable = made
End Function

Private Function NewReview(ByVal reply, ByRef reviewMessage)
    Dim made
    Set made = New LensworkReview
    made.Prepare Me, reply, reviewMessage
    Set NewReview = made
End Function

Private Function NewJob(ByVal reply, ByRef jobMessage)
    Dim made
    Set made = New Job
    made.Prepare Me, reply, jobMessage
    Set NewJob = made
End Function

Private Function NewProcessMap(ByVal reply, ByRef dsa)
    Dim made
    Set made = New LensworkProcessMap
    made.Prepare reply, dsa
    Set NewProcessMap = made
End Function
End Class

Class LensworkTransformedField
' One field of a result, as text.

Private mName
Private mValue
Private mIsNull

Public Property Get Name()
    Name = mName
End Property

' "" for NULL.
Public Default Property Get Value()
    Value = mValue
End Property

Public Property Get IsNull()
    IsNull = mIsNull
End Property

Public Sub Prepare(ByVal fieldName, ByVal text, ByVal hasNoValue)
    mName = fieldName
    mValue = text
    mIsNull = hasNoValue
End Sub
End Class

Class LensworkTransformedRecord
' One row of results.

' Empty stands for NULL.
Private mTexts
Private mNames
Private mSeparator

Public Function Count()
    Count = UBound(mNames) + 1
End Function

' Of TransformedField.
Public Property Get Items()
    Dim fields, i
    i = 0
    Set fields = New Collection
    For i = 0 To UBound(mTexts)
        fields.Add FieldAt(i)
    Next
    Items = fields.Items
End Property

' The field of that name, or at that position from 1. Raises error 5 if there is none.
Public Default Function Item(ByVal nameOrPosition)
    Dim place
    place = 0
    If VarType(nameOrPosition) = 8 Then
        place = PlaceOf(nameOrPosition, 0)
        If place < 0 Then place = PlaceOf(nameOrPosition, 1)
    Else
        place = CLng(nameOrPosition) - 1
    End If
    If place < 0 Or place > UBound(mNames) Then
        Err.Raise 5, "Lenswork", "there is no field " & nameOrPosition & "; the fields are " & LensworkPlatform.LwJoin(mNames, ", ")
    End If
    Set Item = FieldAt(place)
End Function

' The fields, joined by the job's separator. Only a field that holds it or a line break is quoted.
Public Property Get tabSepResult()
    Dim text, joined, i
    text = "": joined = "": i = 0
    For i = 0 To UBound(mTexts)
        text = mTexts(i) & ""
        If InStr(text, mSeparator) > 0 Or InStr(text, vbLf) > 0 Or InStr(text, vbCr) > 0 Then
            text = """" & Replace(text, """", """""") & """"
        End If
        If i = 0 Then joined = text Else joined = joined & mSeparator & text
    Next
    tabSepResult = joined
End Property

Public Sub Prepare(ByRef texts, ByRef names, ByVal separator)
    mTexts = texts
    mNames = names
    mSeparator = separator
End Sub

Private Function PlaceOf(ByVal fieldName, ByVal comparison)
    Dim place
    place = 0
    For place = 0 To UBound(mNames)
        If StrComp(mNames(place), fieldName, comparison) = 0 Then Exit For
    Next
    If place > UBound(mNames) Then PlaceOf = -1 Else PlaceOf = place
End Function

Private Function FieldAt(ByVal place)
    Dim found
    Set found = New LensworkTransformedField
    found.Prepare mNames(place), mTexts(place) & "", IsEmpty(mTexts(place))
    Set FieldAt = found
End Function
End Class

Class LensworkTransformedRecords
' The records of one output, or why they could not be read. After an error there are none, never a part.

Private mOutcome
Private mNames
Private mSeparator
' The texts of each record, from 1. Objects are made of them only on demand, since that is what takes time in VB.
Private mRows
Private mCount
Private mItems
' The objects of mItems, since a Collection is slow to find one by position.
Private mRecords
Private mIndex

Private Sub Class_Initialize()
    Clear
End Sub

Public Property Get IsError()
    IsError = (mOutcome.Code <> 0)
End Property

Public Property Get errorCode()
    errorCode = mOutcome.Code
End Property

Public Property Get errorMsg()
    errorMsg = mOutcome.Message
End Property

Public Function Count()
    Count = mCount
End Function

' Of TransformedRecord.
Public Property Get Items()
    Dim i
    i = 0
    If mItems Is Nothing Then
        Set mItems = New Collection
        mRecords = LensworkArrays.LwNewArray(mCount + 1)
        For i = 1 To mCount
            Set mRecords(i) = NewRecord(i)
            mItems.Add mRecords(i)
        Next
    End If
    Items = mItems.Items
End Property

' The first record whose first field is id: exactly, or else ignoring case and outer spaces. Raises error 5 if none is.
Public Default Function Item(ByVal id)
    Dim text, row
    text = "": row = 0
    row = RowWithId(id, text)
    If row = 0 Then Err.Raise 5, "Lenswork", "no record has the id """ & text & """"
    Set Item = RecordAt(row)
End Function

Public Function Exists(ByVal id)
    Dim text
    text = ""
    Exists = (RowWithId(id, text) > 0)
End Function

' position counts from 1.
Public Function RecordAt(ByVal position)
    If position < 1 Or position > mCount Then
        Err.Raise 9, "Lenswork", "there is no record " & position & " of " & mCount
    End If
    If mItems Is Nothing Then Set RecordAt = NewRecord(position) Else Set RecordAt = mRecords(position)
End Function

Public Property Get fieldNames()
    fieldNames = LensworkArrays.LwCollectionOf(mNames).Items
End Property

' The texts as an array of rows and columns, from 0, with the fields' names in row 0. NULL is Empty.
Public Function ToTable()
    Dim table, texts, row, column
    row = 0: column = 0
    If UBound(mNames) < 0 Then Exit Function
    ReDim table(mCount, UBound(mNames))
    For row = 0 To mCount
        If row = 0 Then texts = mNames Else texts = mRows(row)
        For column = 0 To UBound(mNames)
            table(row, column) = texts(column)
        Next
    Next
    ToTable = table
End Function

Public Sub Prepare(ByRef firstPage, ByVal separator)
    mNames = LensworkResults.LwFieldNames(LensworkWire.LwListResultRowsResponse_Schema(firstPage))
    If Len(separator) = 0 Then mSeparator = vbTab Else mSeparator = separator
    mRows = LensworkArrays.LwNewArray(CLng(LensworkWire.LwListResultRowsResponse_TotalSize(firstPage)) + 1)
End Sub

Public Sub AddRows(ByRef rows)
    Dim i
    i = 0
    For i = 0 To UBound(rows)
        mRows(mCount + i + 1) = LensworkResults.LwTextsOf(rows(i))
    Next
    mCount = mCount + UBound(rows) + 1
End Sub

Public Sub Fail(ByVal errorNumber, ByVal cause)
    Clear
    Set mOutcome = LensworkCalls.LwFailure(errorNumber, cause)
End Sub

Private Sub Clear()
    Set mOutcome = New LensworkReply
    mNames = Array()
    mRows = Array()
    mCount = 0
    Set mItems = Nothing
    mRecords = Array()
    Set mIndex = Nothing
End Sub

Private Function NewRecord(ByVal row)
    Dim made
    Set made = New LensworkTransformedRecord
    made.Prepare mRows(row), mNames, mSeparator
    Set NewRecord = made
End Function

Private Function RowWithId(ByRef id, ByRef text)
    RowWithId = 0
    If Len(LensworkValues.LwTextOf(LensworkValues.LwValueOf(id), text)) > 0 Then Exit Function
    If mIndex Is Nothing Then BuildIndex
    RowWithId = mIndex.Find(text)
End Function

Private Sub BuildIndex()
    Dim texts, row
    row = 0
    Set mIndex = New LensworkIndex
    mIndex.Prepare mCount
    For row = 1 To mCount
        texts = mRows(row)
        If Not IsEmpty(texts(0)) Then mIndex.Add texts(0), row
    Next
End Sub
End Class

Dim LensworkPlatform
Set LensworkPlatform = New LensworkPlatformModule
Class LensworkPlatformModule
' What the client needs of Windows, in VBA, VB6 and VBScript. LibreOffice has a module of its own with the same names.

' A script can declare no function of a DLL.

' Returns the HTTP status and sets answer to the body; or returns 0 and sets it to why there is none.
Public Function LwPost(ByVal address, ByVal bearer, ByVal traceHeader, _
        ByVal json, ByVal seconds, ByRef answer)
    Dim status
    status = 0
    On Error Resume Next
    status = Exchange(address, bearer, traceHeader, json, CLng(-Int(-seconds)), answer)
    If Err.Number <> 0 Then
        status = 0
        answer = CauseOf(Hex(Err.Number), Err.Description)
    End If
    Err.Clear
    LwPost = status
End Function

' Wine describes none of WinHTTP's errors, and Windows does not say what to do about them.
Private Function CauseOf(ByVal hexCode, ByVal described)
    Dim cause
    cause = ""
    Select Case hexCode
        Case "80072EE2"
            cause = "the connection timed out"
        Case "80072EE5", "80072EE6"
            cause = "the Url is not valid"
        Case "80072EE7"
            cause = "the host's name was not found; check the Url"
        Case "80072EFD"
            cause = "no connection could be made; check that the server is running, and the Url's host and port"
        Case "80072EFE", "80072EFF", "80072746"
            cause = "the connection was broken off"
        Case "80072F78"
            cause = "the answer was missing or not HTTP; check the Url's port, and whether it needs https://"
        Case "80072F05"
            cause = "the server's certificate has expired, or is not valid yet"
        Case "80072F06"
            cause = "the server's certificate is for another host than the Url's"
        Case "80072F0D"
            cause = "the server's certificate is from an authority that is not among the trusted roots"
        Case "80072F7D", "80072F8F"
            cause = "no secure connection could be made; check that the server uses TLS, with a trusted certificate"
        Case Else
            cause = Trim(Replace(described, vbCrLf, " "))
    End Select
    CauseOf = Trim(cause & " (error " & hexCode & ")")
End Function

Private Function Exchange(ByVal address, ByVal bearer, ByVal traceHeader, _
        ByVal json, ByVal seconds, ByRef answer)
    Dim http, milliseconds
    milliseconds = 0
    milliseconds = seconds * 1000
    Set http = CreateObject("WinHttp.WinHttpRequest.5.1")
    http.SetTimeouts milliseconds, milliseconds, milliseconds, milliseconds
    http.Open "POST", address, True
    http.Option(6) = False
    http.SetRequestHeader "Content-Type", "application/json; charset=utf-8"
    If Len(bearer) > 0 Then http.SetRequestHeader "Authorization", "Bearer " & bearer
    If Len(traceHeader) > 0 Then http.SetRequestHeader "traceparent", CStr(traceHeader)
    ' Given a variable, late binding passes a reference to it. CStr makes it the string itself.
    http.Send CStr(json)
    ' The timeouts above let an answer trickle for ever, and Wine does not heed them.
    If Not CBool(http.WaitForResponse(CLng(seconds))) Then
        http.Abort
        answer = "no whole answer came within " & seconds & " s"
        Exchange = 0
        Exit Function
    End If
    answer = http.ResponseText
    Exchange = http.Status
End Function

' Seconds since some fixed time.
Public Function LwClock()
    Dim today, seconds
    today = 0: seconds = 0
    Do
        today = Int(CDbl(Now))
        seconds = Timer
    Loop Until today = Int(CDbl(Now))
    LwClock = today * 86400 + seconds
End Function

Public Sub LwPause(ByVal seconds)
    Dim since
    since = 0
    since = LwClock()
    On Error Resume Next
    WScript.Sleep CLng(seconds * 1000)
    Err.Clear
    ' Only Windows Script Host can sleep.
    Do While Abs(LwClock() - since) < seconds
    Loop
End Sub

Public Function LwUniqueId()
    LwUniqueId = Mid(CreateObject("Scriptlet.TypeLib").Guid, 2, 36)
End Function

Public Function LwJoin(ByRef texts, ByVal separator)
    ' Wine 8 has no Join.
    LwJoin = JoinByHalves(texts, separator, 0, UBound(texts))
End Function

Private Function JoinByHalves(ByRef texts, ByVal separator, ByVal first, _
        ByVal last)
    Dim joined, middle, i
    joined = "": middle = 0: i = 0
    If last - first > 16 Then
        middle = (first + last) \ 2
        joined = JoinByHalves(texts, separator, first, middle) & separator & _
            JoinByHalves(texts, separator, middle + 1, last)
    ElseIf last >= first Then
        joined = texts(first)
        For i = first + 1 To last
            joined = joined & separator & texts(i)
        Next
    End If
    JoinByHalves = joined
End Function

Public Function LwExcelRange(ByVal cells)
    Set LwExcelRange = cells
End Function

' An array of values for each row.
Public Function LwCellValues(ByVal cells)
    Dim values, exact, row, column
    row = 0: column = 0
    ' Only Value knows dates, but it rounds what is formatted as money to four places.
    values = AsTable(cells.Value)
    exact = AsTable(cells.Value2)
    For row = LBound(values, 1) To UBound(values, 1)
        For column = LBound(values, 2) To UBound(values, 2)
            If VarType(values(row, column)) = vbCurrency Then values(row, column) = exact(row, column)
        Next
    Next
    LwCellValues = LensworkInput.LwRowsOf(values)
End Function

' A range of one cell gives a value and no array.
Private Function AsTable(ByRef values)
    Dim table
    If IsArray(values) Then
        AsTable = values
    Else
        ReDim table(0, 0)
        table(0, 0) = values
        AsTable = table
    End If
End Function
End Class

' The Sleep that the polling loops of DataLens call.
'
' It has a module of its own so that a project with a Public Sleep can leave it out: two would be ambiguous.

Public Sub Sleep(ByVal milliseconds)
    LensworkPlatform.LwPause milliseconds / 1000
End Sub

Class Collection
' As much of VB's Collection as input needs, since VBScript has none. For Each walks its Items.

Private mValues
Private mCount

Private Sub Class_Initialize()
    ReDim mValues(3)
    mCount = 0
End Sub

Public Sub Add(ByVal element)
    If mCount > UBound(mValues) Then
        ReDim Preserve mValues(2 * mCount)
    End If
    If IsObject(element) Then Set mValues(mCount) = element Else mValues(mCount) = element
    mCount = mCount + 1
End Sub

Public Function Count()
    Count = mCount
End Function

' position counts from 1.
Public Default Function Item(ByVal position)
    If position < 1 Or position > mCount Then Err.Raise 9
    If IsObject(mValues(position - 1)) Then Set Item = mValues(position - 1) Else Item = mValues(position - 1)
End Function

Public Function Items()
    Dim values
    values = Array()
    If mCount > 0 Then
        values = mValues
        ReDim Preserve values(mCount - 1)
    End If
    Items = values
End Function
End Class
