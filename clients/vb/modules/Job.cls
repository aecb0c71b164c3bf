VERSION 1.0 CLASS
BEGIN
  MultiUse = -1  'True
END
Attribute VB_Name = "Job"
Attribute VB_GlobalNameSpace = False
Attribute VB_Creatable = False
Attribute VB_PredeclaredId = False
Attribute VB_Exposed = False
' Starts jobs and reads their results. It follows the job that it last started, or that getJob found.
'
' No failure is raised: after a start, look at IsError.
Option Explicit

' Drops control characters from the input, but not tabs, line breaks or the separator.
Public filterData As Boolean
' Splits lines and joins tabSepResult. Empty means a tab.
Public separatorChar As String
' Addresses, or an FTP place's name, to which the results go. A read of them is then RESULTS_DELIVERED.
Public Email As String
Public ftp As String
' How text in the input writes numbers and dates, such as de_DE.
Public inputLocale As String
' What Job.planTime gives in the DSA, such as 2027-01-31T06:00:00Z. If empty, the time at which the job is accepted.
Public planTime As String
' A start with an id that was used before returns that job. If empty, each start has an id of its own.
Public requestId As String
' Reads results even if they were already retrieved, or delivered.
Public readAgain As Boolean

Private mServer As TransformServer
Private mOutcome As LensworkReply
Private mParamNames As Variant
Private mParamValues As Variant
Private mJobId As Long
' The Job message that was last seen.
Private mJob As Variant
' The job and step, and then the id, of a read that was cut off: its last page may have been sent, and lost.
Private mBrokenRead As Variant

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

Public Property Get DataServer() As Variant
    Set DataServer = mServer
End Property

Public Property Set DataServer(ByVal server As Variant)
    Set mServer = server
End Property

Public Property Let DataServer(ByVal server As Variant)
    If IsObject(server) Then
        Set mServer = server
    ElseIf IsArray(server) Then
        Set mServer = server(0)
    Else
        Err.Raise 13, "Lenswork", "a job's DataServer must be a TransformServer"
    End If
End Property

Public Property Get IsError() As Boolean
    IsError = (mOutcome.Code <> 0)
End Property

Public Property Get errorCode() As Long
    errorCode = mOutcome.Code
End Property

Public Property Get errorMsg() As String
    errorMsg = mOutcome.Message
End Property

' Sets a parameter of the DSA, for every later start.
Public Sub setParam(ByVal paramName As String, ByVal paramValue As Variant)
    Dim place As Long
    For place = 0 To UBound(mParamNames)
        If StrComp(mParamNames(place), paramName, vbBinaryCompare) = 0 Then Exit For
    Next
    If place > UBound(mParamNames) Then
        ReDim Preserve mParamNames(place)
        ReDim Preserve mParamValues(place)
    End If
    mParamNames(place) = paramName
    mParamValues(place) = LwValueOf(paramValue)
End Sub

Public Sub clearParams()
    mParamNames = Array()
    mParamValues = Array()
End Sub

' Starts a job on records, and returns its id, or 0 on an error.
' records is a Collection or array of Collections or arrays of fields, or an array of rows and columns.
Public Function Start(ByVal priority As String, ByVal jobDescription As String, ByVal dsa As String, _
        ByRef records As Variant, ByVal locale As String) As Long
    Dim rows As Variant, options As String, problem As String
    problem = LwEncodeRecords(records, Len(inputLocale) > 0, rows)
    If IsReady(problem, priority, jobDescription, dsa, locale, options) Then StartOn options, rows, True
    Start = mJobId
End Function

' The same for an array or Collection of separated lines.
Public Function StartArr(ByVal priority As String, ByVal jobDescription As String, ByVal dsa As String, _
        ByRef lines As Variant, ByVal locale As String) As Long
    Dim rows As Variant, options As String, problem As String
    problem = LwEncodeLines(lines, Len(inputLocale) > 0, rows)
    If IsReady(problem, priority, jobDescription, dsa, locale, options) Then
        DropDoubtfulLines dsa, rows, LwDoubtfulLineCount(lines, rows)
        If mOutcome.Code = 0 Then StartOn options, rows, False
    End If
    StartArr = mJobId
End Function

' The same for the parameters of the DSA's query.
Public Function startDb(ByVal priority As String, ByVal jobDescription As String, ByVal dsa As String, _
        ByRef queryParams As Variant, ByVal locale As String) As Long
    Dim values As Variant, options As String, problem As String
    problem = LwEncodeTexts(queryParams, "query parameter", False, values)
    If IsReady(problem, priority, jobDescription, dsa, locale, options) Then
        Set mOutcome = LwCall(mServer, LwStartDbRequest(options, LwJsonList(values)))
        mJobId = CLng(LwStartDbResponse_JobId(mOutcome.Body))
    End If
    startDb = mJobId
End Function

' The only output of a completed job.
Public Function getResultData(ByVal jobId As Long, ByVal WaitForResults As Boolean) As TransformedRecords
    Set getResultData = getResultStepData(jobId, "", WaitForResults)
End Function

' One output, as soon as that step has completed.
Public Function getResultStepData(ByVal jobId As Long, ByVal stepName As String, _
        ByVal WaitForResults As Boolean) As TransformedRecords
    Dim results As TransformedRecords, readKey As String, readId As String
    readKey = jobId & "/" & stepName
    readId = LwMember(mBrokenRead, readKey, LwUniqueId())
    Set results = LwReadResults(mServer, jobId, stepName, WaitForResults, readAgain, readId)
    If results.errorCode = LENSWORK_UNAVAILABLE Or results.errorCode = LENSWORK_OVERLOADED Then
        mBrokenRead = Array(readKey, readId)
    End If
    If Not results.IsError Then mBrokenRead = Array()
    Set getResultStepData = results
End Function

' Stops a job, or gives up its pending deliveries.
Public Sub Cancel(ByVal jobId As Long)
    Set mOutcome = LwCall(mServer, LwCancelJobRequest(jobId))
End Sub

' Lets a job go on from the step at which it failed or was cancelled, or tries its failed deliveries again.
' The call is sent once, since a repeat could run that step twice. After UNAVAILABLE it may have been done.
Public Sub Retry(ByVal jobId As Long)
    Set mOutcome = LwCallOnceReachable(mServer, LwRetryJobRequest(jobId))
End Sub

' Deletes a job that has ended, with its input, results, log, reviews and children.
' The call is sent once, since a repeat would not find the job. After UNAVAILABLE it may have been done.
Public Sub Delete(ByVal jobId As Long)
    Set mOutcome = LwCallOnceReachable(mServer, LwDeleteJobRequest(jobId))
    If mOutcome.Code = 0 And CLng(jobId) = mJobId Then mJob = Array()
End Sub

' Of String: the time in UTC, the level, the step and the message, separated by tabs.
Public Function getLog(ByVal jobId As Long) As LensworkList
    Dim reply As LensworkReply, found As Collection, entries As Variant, i As Long
    Set found = New Collection
    Set reply = LwCall(mServer, LwGetJobLogRequest(jobId))
    entries = LwGetJobLogResponse_Entries(reply.Body)
    For i = 0 To UBound(entries)
        found.Add LwLogEntry_Time(entries(i)) & vbTab & LwEnumWord(LwLogEntry_Level(entries(i)), "LOG_LEVEL_") & _
            vbTab & LwLogEntry_Step(entries(i)) & vbTab & LwLogEntry_Message(entries(i))
    Next
    Set getLog = LwListOf(reply, found)
End Function

Public Property Get Id() As Long
    Id = mJobId
End Property

Public Property Get dsaName() As String
    If UBound(mJob) < 0 Then Refresh
    dsaName = LwJob_Dsa(mJob)
End Property

Public Property Get Description() As String
    If UBound(mJob) < 0 Then Refresh
    Description = LwJob_Description(mJob)
End Property

' Queued, Running, WaitingForReview, Completed, Failed or Cancelled.
Public Property Get State() As String
    If Not HasCompleted() Then Refresh
    State = LwEnumWord(LwJob_State(mJob), "JOB_STATE_")
End Property

' Also true for a job that failed or was cancelled, but not for one that waits for a review.
Public Property Get IsDone() As Boolean
    If Not HasCompleted() Then Refresh
    IsDone = HasEnded()
End Property

' Why the job failed or was cancelled.
Public Property Get failureMsg() As String
    If Not HasCompleted() Then Refresh
    failureMsg = LwJobError_Message(LwJob_Error(mJob))
End Property

Public Property Get isResultsRetrieved() As Boolean
    If Not LwJob_ResultsRetrieved(mJob) Then Refresh
    isResultsRetrieved = LwJob_ResultsRetrieved(mJob)
End Property

' Of JobStep.
Public Property Get steps() As Collection
    Dim found As Collection, messages As Variant, made As JobStep, i As Long
    If Not HasCompleted() Then Refresh
    Set found = New Collection
    messages = LwJob_Steps(mJob)
    For i = 0 To UBound(messages)
        Set made = New JobStep
        made.PrepareForJob Me, messages(i)
        found.Add made
    Next
    Set steps = found
End Property

' Of LensworkDelivery. They go on after the job has completed, so the server is always asked.
Public Property Get deliveries() As Collection
    Dim found As Collection, messages As Variant, made As LensworkDelivery, i As Long
    Refresh
    Set found = New Collection
    messages = LwJob_Deliveries(mJob)
    For i = 0 To UBound(messages)
        Set made = New LensworkDelivery
        made.Prepare messages(i)
        found.Add made
    Next
    Set deliveries = found
End Property

Friend Sub Prepare(ByVal server As TransformServer, ByVal outcome As LensworkReply, ByRef jobMessage As Variant)
    Set mServer = server
    Set mOutcome = outcome
    mJob = jobMessage
    mJobId = CLng(LwJob_Id(jobMessage))
End Sub

' The only state that is final: a job that failed or was cancelled can be retried.
Private Function HasCompleted() As Boolean
    HasCompleted = (LwJob_State(mJob) = LW_JOB_STATE_COMPLETED)
End Function

Private Function HasEnded() As Boolean
    Dim seen As String
    seen = LwJob_State(mJob)
    HasEnded = (seen = LW_JOB_STATE_COMPLETED Or seen = LW_JOB_STATE_FAILED Or seen = LW_JOB_STATE_CANCELLED)
End Function

Private Sub Refresh()
    If mJobId = 0 Then Exit Sub
    Set mOutcome = LwCall(mServer, LwGetJobRequest(mJobId, 0))
    If mOutcome.Code = 0 Then mJob = LwGetJobResponse_Job(mOutcome.Body)
End Sub

' An empty line is a row only to a DSA of one field. For any other, those at the end were not meant.
Private Sub DropDoubtfulLines(ByVal dsa As String, ByRef rows As Variant, ByVal doubtful As Long)
    Dim fields As Variant
    If doubtful = 0 Then Exit Sub
    Set mOutcome = LwCall(mServer, LwGetDsaRequest(dsa))
    fields = LwDsa_InputFields(LwGetDsaResponse_Dsa(mOutcome.Body))
    If UBound(fields) > 0 Then rows = LwSlice(rows, 0, UBound(rows) + 1 - doubtful)
End Sub

Private Sub StartOn(ByVal options As String, ByRef rows As Variant, ByVal areRecords As Boolean)
    Dim jobId As Long
    Set mOutcome = LwStartRows(mServer, options, rows, areRecords, jobId)
    mJobId = jobId
End Sub

' Forgets the last job. Then either sets the options of the next, or keeps what is wrong as the job's error.
Private Function IsReady(ByVal problem As String, ByVal priority As String, ByVal jobDescription As String, _
        ByVal dsa As String, ByVal locale As String, ByRef options As String) As Boolean
    Dim priorityName As String, params As String, startId As String
    If Len(problem) = 0 Then problem = EncodePriority(priority, priorityName)
    If Len(problem) = 0 Then problem = EncodeParams(params)
    IsReady = (Len(problem) = 0)
    If Len(problem) > 0 Then
        Prepare mServer, LwFailure(LENSWORK_INVALID_INPUT, problem), Array()
        Exit Function
    End If
    Prepare mServer, New LensworkReply, Array()
    If Len(requestId) > 0 Then startId = requestId Else startId = LwUniqueId()
    options = LwNewJobOptions(dsa, priorityName, jobDescription, locale, params, separatorChar, filterData, _
        Email, ftp, startId, inputLocale, planTime, Null)
End Function

Private Function EncodePriority(ByVal priority As String, ByRef priorityName As String) As String
    EncodePriority = ""
    ' Under Turkish settings, LCase may take the dot off an i.
    Select Case LCase(Replace(priority, "I", "i"))
        Case "low"
            priorityName = LW_PRIORITY_LOW
        Case "medium", ""
            priorityName = LW_PRIORITY_MEDIUM
        Case "high"
            priorityName = LW_PRIORITY_HIGH
        Case Else
            EncodePriority = "the priority """ & priority & """ is not Low, Medium or High"
    End Select
End Function

Private Function EncodeParams(ByRef json As String) As String
    Dim members As String, valueJson As String, problem As String, i As Long
    For i = 0 To UBound(mParamNames)
        problem = LwEncodeValue(mParamValues(i), False, valueJson)
        If Len(problem) > 0 Then
            EncodeParams = "the parameter " & mParamNames(i) & " " & problem
            Exit Function
        End If
        members = members & "," & LwJsonText(mParamNames(i)) & ":" & valueJson
    Next
    json = "{" & Mid(members, 2) & "}"
    EncodeParams = ""
End Function

' The rest of this file is generated from proto/ by tools/generate.py.

Public Property Get JOB_NOT_COMPLETED() As Long
    JOB_NOT_COMPLETED = LENSWORK_JOB_NOT_COMPLETED
End Property

Public Property Get JOB_NOT_FOUND() As Long
    JOB_NOT_FOUND = LENSWORK_JOB_NOT_FOUND
End Property

Public Property Get DSA_NOT_FOUND() As Long
    DSA_NOT_FOUND = LENSWORK_DSA_NOT_FOUND
End Property

Public Property Get STEP_NOT_FOUND() As Long
    STEP_NOT_FOUND = LENSWORK_STEP_NOT_FOUND
End Property

Public Property Get MULTIPLE_OUTPUTS() As Long
    MULTIPLE_OUTPUTS = LENSWORK_MULTIPLE_OUTPUTS
End Property

Public Property Get INVALID_INPUT() As Long
    INVALID_INPUT = LENSWORK_INVALID_INPUT
End Property

Public Property Get RESULTS_ALREADY_RETRIEVED() As Long
    RESULTS_ALREADY_RETRIEVED = LENSWORK_RESULTS_ALREADY_RETRIEVED
End Property

Public Property Get RESULTS_DELIVERED() As Long
    RESULTS_DELIVERED = LENSWORK_RESULTS_DELIVERED
End Property

Public Property Get JOB_FAILED() As Long
    JOB_FAILED = LENSWORK_JOB_FAILED
End Property

Public Property Get JOB_CANCELLED() As Long
    JOB_CANCELLED = LENSWORK_JOB_CANCELLED
End Property

Public Property Get INTERRUPTED() As Long
    INTERRUPTED = LENSWORK_INTERRUPTED
End Property

Public Property Get LIMIT_EXCEEDED() As Long
    LIMIT_EXCEEDED = LENSWORK_LIMIT_EXCEEDED
End Property

Public Property Get REQUEST_ID_REUSED() As Long
    REQUEST_ID_REUSED = LENSWORK_REQUEST_ID_REUSED
End Property

Public Property Get DSA_INVALID() As Long
    DSA_INVALID = LENSWORK_DSA_INVALID
End Property

Public Property Get JOB_ALREADY_ENDED() As Long
    JOB_ALREADY_ENDED = LENSWORK_JOB_ALREADY_ENDED
End Property

Public Property Get UNAVAILABLE() As Long
    UNAVAILABLE = LENSWORK_UNAVAILABLE
End Property

Public Property Get PERMISSION_DENIED() As Long
    PERMISSION_DENIED = LENSWORK_PERMISSION_DENIED
End Property

Public Property Get INTERNAL() As Long
    INTERNAL = LENSWORK_INTERNAL
End Property

Public Property Get UNAUTHENTICATED() As Long
    UNAUTHENTICATED = LENSWORK_UNAUTHENTICATED
End Property

Public Property Get UPLOAD_NOT_FOUND() As Long
    UPLOAD_NOT_FOUND = LENSWORK_UPLOAD_NOT_FOUND
End Property

Public Property Get CALL_NOT_FOUND() As Long
    CALL_NOT_FOUND = LENSWORK_CALL_NOT_FOUND
End Property

Public Property Get JOB_NOT_ENDED() As Long
    JOB_NOT_ENDED = LENSWORK_JOB_NOT_ENDED
End Property

Public Property Get VARIABLE_NOT_FOUND() As Long
    VARIABLE_NOT_FOUND = LENSWORK_VARIABLE_NOT_FOUND
End Property

Public Property Get REVIEW_NOT_FOUND() As Long
    REVIEW_NOT_FOUND = LENSWORK_REVIEW_NOT_FOUND
End Property

Public Property Get REVIEW_CONFLICT() As Long
    REVIEW_CONFLICT = LENSWORK_REVIEW_CONFLICT
End Property

Public Property Get REVIEW_CLOSED() As Long
    REVIEW_CLOSED = LENSWORK_REVIEW_CLOSED
End Property

Public Property Get OVERLOADED() As Long
    OVERLOADED = LENSWORK_OVERLOADED
End Property
