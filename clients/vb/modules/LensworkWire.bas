Attribute VB_Name = "LensworkWire"
' Generated from proto/ by tools/generate.py. Do not edit.
'
' Lw...Request returns the path and the JSON of a call, for LwCall. LwNew... returns the JSON of a message in it.
' They take a message, a list or a map as JSON too, and leave out what is "", 0 or False.
' An optional field is left out only if it is Null.
' LwMessage_Field reads a field of a parsed message, and LwMessage_HasField tells whether an optional one is set.
Option Explicit

Public Const LENSWORK_JOB_NOT_COMPLETED As Long = 1
Public Const LENSWORK_JOB_NOT_FOUND As Long = 2
Public Const LENSWORK_DSA_NOT_FOUND As Long = 3
Public Const LENSWORK_STEP_NOT_FOUND As Long = 4
Public Const LENSWORK_MULTIPLE_OUTPUTS As Long = 5
Public Const LENSWORK_INVALID_INPUT As Long = 6
Public Const LENSWORK_RESULTS_ALREADY_RETRIEVED As Long = 7
Public Const LENSWORK_RESULTS_DELIVERED As Long = 8
Public Const LENSWORK_JOB_FAILED As Long = 9
Public Const LENSWORK_JOB_CANCELLED As Long = 10
Public Const LENSWORK_INTERRUPTED As Long = 11
Public Const LENSWORK_LIMIT_EXCEEDED As Long = 12
Public Const LENSWORK_REQUEST_ID_REUSED As Long = 13
Public Const LENSWORK_DSA_INVALID As Long = 14
Public Const LENSWORK_JOB_ALREADY_ENDED As Long = 15
Public Const LENSWORK_UNAVAILABLE As Long = 16
Public Const LENSWORK_PERMISSION_DENIED As Long = 17
Public Const LENSWORK_INTERNAL As Long = 18
Public Const LENSWORK_UNAUTHENTICATED As Long = 19
Public Const LENSWORK_UPLOAD_NOT_FOUND As Long = 20
Public Const LENSWORK_CALL_NOT_FOUND As Long = 21
Public Const LENSWORK_JOB_NOT_ENDED As Long = 22
Public Const LENSWORK_VARIABLE_NOT_FOUND As Long = 23
Public Const LENSWORK_REVIEW_NOT_FOUND As Long = 24
Public Const LENSWORK_REVIEW_CONFLICT As Long = 25
Public Const LENSWORK_REVIEW_CLOSED As Long = 26
Public Const LENSWORK_OVERLOADED As Long = 27

Public Const LW_INPUT_KIND_NONE As String = "INPUT_KIND_NONE"
Public Const LW_INPUT_KIND_ROWS As String = "INPUT_KIND_ROWS"
Public Const LW_INPUT_KIND_QUERY As String = "INPUT_KIND_QUERY"

Public Const LW_PRIORITY_LOW As String = "PRIORITY_LOW"
Public Const LW_PRIORITY_MEDIUM As String = "PRIORITY_MEDIUM"
Public Const LW_PRIORITY_HIGH As String = "PRIORITY_HIGH"

Public Const LW_JOB_STATE_QUEUED As String = "JOB_STATE_QUEUED"
Public Const LW_JOB_STATE_RUNNING As String = "JOB_STATE_RUNNING"
Public Const LW_JOB_STATE_COMPLETED As String = "JOB_STATE_COMPLETED"
Public Const LW_JOB_STATE_FAILED As String = "JOB_STATE_FAILED"
Public Const LW_JOB_STATE_CANCELLED As String = "JOB_STATE_CANCELLED"
Public Const LW_JOB_STATE_WAITING_FOR_REVIEW As String = "JOB_STATE_WAITING_FOR_REVIEW"

Public Const LW_STEP_STATE_PENDING As String = "STEP_STATE_PENDING"
Public Const LW_STEP_STATE_RUNNING As String = "STEP_STATE_RUNNING"
Public Const LW_STEP_STATE_COMPLETED As String = "STEP_STATE_COMPLETED"
Public Const LW_STEP_STATE_FAILED As String = "STEP_STATE_FAILED"
Public Const LW_STEP_STATE_CANCELLED As String = "STEP_STATE_CANCELLED"
Public Const LW_STEP_STATE_SKIPPED As String = "STEP_STATE_SKIPPED"
Public Const LW_STEP_STATE_WAITING As String = "STEP_STATE_WAITING"

Public Const LW_DELIVERY_STATE_PENDING As String = "DELIVERY_STATE_PENDING"
Public Const LW_DELIVERY_STATE_DELIVERED As String = "DELIVERY_STATE_DELIVERED"
Public Const LW_DELIVERY_STATE_FAILED As String = "DELIVERY_STATE_FAILED"
Public Const LW_DELIVERY_STATE_SKIPPED As String = "DELIVERY_STATE_SKIPPED"

Public Const LW_LOG_LEVEL_INFO As String = "LOG_LEVEL_INFO"
Public Const LW_LOG_LEVEL_WARNING As String = "LOG_LEVEL_WARNING"
Public Const LW_LOG_LEVEL_ERROR As String = "LOG_LEVEL_ERROR"

Public Const LW_REVIEW_STATE_OPEN As String = "REVIEW_STATE_OPEN"
Public Const LW_REVIEW_STATE_CLOSED As String = "REVIEW_STATE_CLOSED"
Public Const LW_REVIEW_STATE_ABANDONED As String = "REVIEW_STATE_ABANDONED"

Public Const LW_VERDICT_UNDECIDED As String = "VERDICT_UNDECIDED"
Public Const LW_VERDICT_APPROVED As String = "VERDICT_APPROVED"
Public Const LW_VERDICT_REJECTED As String = "VERDICT_REJECTED"

Public Const LW_ENCODING_RECORDS As String = "ENCODING_RECORDS"
Public Const LW_ENCODING_ARROW As String = "ENCODING_ARROW"

Public Function LwListDsasRequest() As Variant
    Dim json As String
    LwListDsasRequest = Array("/lenswork.v1.CatalogService/ListDsas", "{" & Mid(json, 2) & "}")
End Function

Public Function LwGetDsaRequest(ByVal theName As String) As Variant
    Dim json As String
    If Len(theName) > 0 Then json = json & ",""name"":" & LwJsonText(theName)
    LwGetDsaRequest = Array("/lenswork.v1.CatalogService/GetDsa", "{" & Mid(json, 2) & "}")
End Function

Public Function LwGetServerInfoRequest() As Variant
    Dim json As String
    LwGetServerInfoRequest = Array("/lenswork.v1.CatalogService/GetServerInfo", "{" & Mid(json, 2) & "}")
End Function

Public Function LwStartJobRequest(ByVal theOptions As String, ByVal theRecords As String) As Variant
    Dim json As String
    If Len(theOptions) > 0 Then json = json & ",""options"":" & theOptions
    If Len(theRecords) > 0 Then json = json & ",""records"":" & theRecords
    LwStartJobRequest = Array("/lenswork.v1.JobService/StartJob", "{" & Mid(json, 2) & "}")
End Function

Public Function LwNewJobOptions(ByVal theDsa As String, ByVal thePriority As String, ByVal theDescription As String, _
        ByVal theLocale As String, ByVal theParams As String, ByVal theSeparator As String, _
        ByVal theFilterData As Boolean, ByVal theEmail As String, ByVal theFtp As String, _
        ByVal theRequestId As String, ByVal theInputLocale As String, ByVal thePlanTime As String, _
        ByVal theEventData As Variant) As String
    Dim json As String
    If Len(theDsa) > 0 Then json = json & ",""dsa"":" & LwJsonText(theDsa)
    If Len(thePriority) > 0 Then json = json & ",""priority"":" & LwJsonText(thePriority)
    If Len(theDescription) > 0 Then json = json & ",""description"":" & LwJsonText(theDescription)
    If Len(theLocale) > 0 Then json = json & ",""locale"":" & LwJsonText(theLocale)
    If Len(theParams) > 0 Then json = json & ",""params"":" & theParams
    If Len(theSeparator) > 0 Then json = json & ",""separator"":" & LwJsonText(theSeparator)
    If theFilterData Then json = json & ",""filterData"":" & "true"
    If Len(theEmail) > 0 Then json = json & ",""email"":" & LwJsonText(theEmail)
    If Len(theFtp) > 0 Then json = json & ",""ftp"":" & LwJsonText(theFtp)
    If Len(theRequestId) > 0 Then json = json & ",""requestId"":" & LwJsonText(theRequestId)
    If Len(theInputLocale) > 0 Then json = json & ",""inputLocale"":" & LwJsonText(theInputLocale)
    If Len(thePlanTime) > 0 Then json = json & ",""planTime"":" & LwJsonText(thePlanTime)
    If Not IsNull(theEventData) Then json = json & ",""eventData"":" & LwJsonText(theEventData)
    LwNewJobOptions = "{" & Mid(json, 2) & "}"
End Function

Public Function LwNewRecord(ByVal theFields As String, ByVal theNulls As String) As String
    Dim json As String
    If Len(theFields) > 0 Then json = json & ",""fields"":" & theFields
    If Len(theNulls) > 0 Then json = json & ",""nulls"":" & theNulls
    LwNewRecord = "{" & Mid(json, 2) & "}"
End Function

Public Function LwStartArrRequest(ByVal theOptions As String, ByVal theLines As String) As Variant
    Dim json As String
    If Len(theOptions) > 0 Then json = json & ",""options"":" & theOptions
    If Len(theLines) > 0 Then json = json & ",""lines"":" & theLines
    LwStartArrRequest = Array("/lenswork.v1.JobService/StartArr", "{" & Mid(json, 2) & "}")
End Function

Public Function LwStartDbRequest(ByVal theOptions As String, ByVal theQueryParams As String) As Variant
    Dim json As String
    If Len(theOptions) > 0 Then json = json & ",""options"":" & theOptions
    If Len(theQueryParams) > 0 Then json = json & ",""queryParams"":" & theQueryParams
    LwStartDbRequest = Array("/lenswork.v1.JobService/StartDb", "{" & Mid(json, 2) & "}")
End Function

Public Function LwCreateUploadRequest(ByVal theOptions As String, ByVal theFileOptions As String) As Variant
    Dim json As String
    If Len(theOptions) > 0 Then json = json & ",""options"":" & theOptions
    If Len(theFileOptions) > 0 Then json = json & ",""fileOptions"":" & theFileOptions
    LwCreateUploadRequest = Array("/lenswork.v1.JobService/CreateUpload", "{" & Mid(json, 2) & "}")
End Function

Public Function LwNewFileOptions(ByVal theEncoding As String, ByVal theSheet As String) As String
    Dim json As String
    If Len(theEncoding) > 0 Then json = json & ",""encoding"":" & LwJsonText(theEncoding)
    If Len(theSheet) > 0 Then json = json & ",""sheet"":" & LwJsonText(theSheet)
    LwNewFileOptions = "{" & Mid(json, 2) & "}"
End Function

Public Function LwAppendUploadRequest(ByVal theUploadId As String, ByVal theOffset As Double, _
        ByVal theRecords As String, ByVal theLines As String, ByVal theArrow As String, ByVal theFile As String, _
        ByVal theLast As Boolean) As Variant
    Dim json As String
    If Len(theUploadId) > 0 Then json = json & ",""uploadId"":" & LwJsonText(theUploadId)
    If theOffset <> 0 Then json = json & ",""offset"":" & LwNumberText(CDbl(theOffset))
    If Len(theRecords) > 0 Then json = json & ",""records"":" & theRecords
    If Len(theLines) > 0 Then json = json & ",""lines"":" & theLines
    If Len(theArrow) > 0 Then json = json & ",""arrow"":" & LwJsonText(theArrow)
    If Len(theFile) > 0 Then json = json & ",""file"":" & LwJsonText(theFile)
    If theLast Then json = json & ",""last"":" & "true"
    LwAppendUploadRequest = Array("/lenswork.v1.JobService/AppendUpload", "{" & Mid(json, 2) & "}")
End Function

Public Function LwGetJobRequest(ByVal theJobId As Double, ByVal theWait As Double) As Variant
    Dim json As String
    If theJobId <> 0 Then json = json & ",""jobId"":" & LwNumberText(CDbl(theJobId))
    If theWait <> 0 Then json = json & ",""wait"":" & LwJsonText(LwNumberText(theWait) & "s")
    LwGetJobRequest = Array("/lenswork.v1.JobService/GetJob", "{" & Mid(json, 2) & "}")
End Function

Public Function LwListJobsRequest(ByVal thePageSize As Long, ByVal thePageToken As String, ByVal theDsa As String, _
        ByVal theState As String, ByVal theParentId As Double) As Variant
    Dim json As String
    If thePageSize <> 0 Then json = json & ",""pageSize"":" & CLng(thePageSize)
    If Len(thePageToken) > 0 Then json = json & ",""pageToken"":" & LwJsonText(thePageToken)
    If Len(theDsa) > 0 Then json = json & ",""dsa"":" & LwJsonText(theDsa)
    If Len(theState) > 0 Then json = json & ",""state"":" & LwJsonText(theState)
    If theParentId <> 0 Then json = json & ",""parentId"":" & LwNumberText(CDbl(theParentId))
    LwListJobsRequest = Array("/lenswork.v1.JobService/ListJobs", "{" & Mid(json, 2) & "}")
End Function

Public Function LwGetJobLogRequest(ByVal theJobId As Double) As Variant
    Dim json As String
    If theJobId <> 0 Then json = json & ",""jobId"":" & LwNumberText(CDbl(theJobId))
    LwGetJobLogRequest = Array("/lenswork.v1.JobService/GetJobLog", "{" & Mid(json, 2) & "}")
End Function

Public Function LwCancelJobRequest(ByVal theJobId As Double) As Variant
    Dim json As String
    If theJobId <> 0 Then json = json & ",""jobId"":" & LwNumberText(CDbl(theJobId))
    LwCancelJobRequest = Array("/lenswork.v1.JobService/CancelJob", "{" & Mid(json, 2) & "}")
End Function

Public Function LwRetryJobRequest(ByVal theJobId As Double) As Variant
    Dim json As String
    If theJobId <> 0 Then json = json & ",""jobId"":" & LwNumberText(CDbl(theJobId))
    LwRetryJobRequest = Array("/lenswork.v1.JobService/RetryJob", "{" & Mid(json, 2) & "}")
End Function

Public Function LwDeleteJobRequest(ByVal theJobId As Double) As Variant
    Dim json As String
    If theJobId <> 0 Then json = json & ",""jobId"":" & LwNumberText(CDbl(theJobId))
    LwDeleteJobRequest = Array("/lenswork.v1.JobService/DeleteJob", "{" & Mid(json, 2) & "}")
End Function

Public Function LwListResultRowsRequest(ByVal theJobId As Double, ByVal theStep As String, ByVal theWait As Boolean, _
        ByVal theOffset As Double, ByVal theAgain As Boolean, ByVal theReadId As String, ByVal thePageSize As Long, _
        ByVal thePageToken As String) As Variant
    Dim json As String
    If theJobId <> 0 Then json = json & ",""jobId"":" & LwNumberText(CDbl(theJobId))
    If Len(theStep) > 0 Then json = json & ",""step"":" & LwJsonText(theStep)
    If theWait Then json = json & ",""wait"":" & "true"
    If theOffset <> 0 Then json = json & ",""offset"":" & LwNumberText(CDbl(theOffset))
    If theAgain Then json = json & ",""again"":" & "true"
    If Len(theReadId) > 0 Then json = json & ",""readId"":" & LwJsonText(theReadId)
    If thePageSize <> 0 Then json = json & ",""pageSize"":" & CLng(thePageSize)
    If Len(thePageToken) > 0 Then json = json & ",""pageToken"":" & LwJsonText(thePageToken)
    LwListResultRowsRequest = Array("/lenswork.v1.JobService/ListResultRows", "{" & Mid(json, 2) & "}")
End Function

Public Function LwListReviewsRequest(ByVal thePageSize As Long, ByVal thePageToken As String, _
        ByVal theAll As Boolean) As Variant
    Dim json As String
    If thePageSize <> 0 Then json = json & ",""pageSize"":" & CLng(thePageSize)
    If Len(thePageToken) > 0 Then json = json & ",""pageToken"":" & LwJsonText(thePageToken)
    If theAll Then json = json & ",""all"":" & "true"
    LwListReviewsRequest = Array("/lenswork.v1.ReviewService/ListReviews", "{" & Mid(json, 2) & "}")
End Function

Public Function LwGetReviewRequest(ByVal theJobId As Double, ByVal theStep As String) As Variant
    Dim json As String
    If theJobId <> 0 Then json = json & ",""jobId"":" & LwNumberText(CDbl(theJobId))
    If Len(theStep) > 0 Then json = json & ",""step"":" & LwJsonText(theStep)
    LwGetReviewRequest = Array("/lenswork.v1.ReviewService/GetReview", "{" & Mid(json, 2) & "}")
End Function

Public Function LwListReviewRowsRequest(ByVal theJobId As Double, ByVal theStep As String, ByVal thePageSize As Long, _
        ByVal thePageToken As String, ByVal theOffset As Double, ByVal theVerdict As String) As Variant
    Dim json As String
    If theJobId <> 0 Then json = json & ",""jobId"":" & LwNumberText(CDbl(theJobId))
    If Len(theStep) > 0 Then json = json & ",""step"":" & LwJsonText(theStep)
    If thePageSize <> 0 Then json = json & ",""pageSize"":" & CLng(thePageSize)
    If Len(thePageToken) > 0 Then json = json & ",""pageToken"":" & LwJsonText(thePageToken)
    If theOffset <> 0 Then json = json & ",""offset"":" & LwNumberText(CDbl(theOffset))
    If Len(theVerdict) > 0 Then json = json & ",""verdict"":" & LwJsonText(theVerdict)
    LwListReviewRowsRequest = Array("/lenswork.v1.ReviewService/ListReviewRows", "{" & Mid(json, 2) & "}")
End Function

Public Function LwDecideRowsRequest(ByVal theJobId As Double, ByVal theStep As String, ByVal theDecisions As String, _
        ByVal theRest As String, ByVal theNote As String, ByVal theReviewer As String) As Variant
    Dim json As String
    If theJobId <> 0 Then json = json & ",""jobId"":" & LwNumberText(CDbl(theJobId))
    If Len(theStep) > 0 Then json = json & ",""step"":" & LwJsonText(theStep)
    If Len(theDecisions) > 0 Then json = json & ",""decisions"":" & theDecisions
    If Len(theRest) > 0 Then json = json & ",""rest"":" & LwJsonText(theRest)
    If Len(theNote) > 0 Then json = json & ",""note"":" & LwJsonText(theNote)
    If Len(theReviewer) > 0 Then json = json & ",""reviewer"":" & LwJsonText(theReviewer)
    LwDecideRowsRequest = Array("/lenswork.v1.ReviewService/DecideRows", "{" & Mid(json, 2) & "}")
End Function

Public Function LwNewRowDecision(ByVal theRow As Double, ByVal theVerdict As String, ByVal theEdits As String, _
        ByVal theRevision As Double) As String
    Dim json As String
    If theRow <> 0 Then json = json & ",""row"":" & LwNumberText(CDbl(theRow))
    If Len(theVerdict) > 0 Then json = json & ",""verdict"":" & LwJsonText(theVerdict)
    If Len(theEdits) > 0 Then json = json & ",""edits"":" & theEdits
    If theRevision <> 0 Then json = json & ",""revision"":" & LwNumberText(CDbl(theRevision))
    LwNewRowDecision = "{" & Mid(json, 2) & "}"
End Function

Public Function LwNewEdit(ByVal theField As String, ByVal theValue As Variant) As String
    Dim json As String
    If Len(theField) > 0 Then json = json & ",""field"":" & LwJsonText(theField)
    If Not IsNull(theValue) Then json = json & ",""value"":" & LwJsonText(theValue)
    LwNewEdit = "{" & Mid(json, 2) & "}"
End Function

Public Function LwListDecisionsRequest(ByVal theJobId As Double, ByVal theStep As String, ByVal thePageSize As Long, _
        ByVal thePageToken As String) As Variant
    Dim json As String
    If theJobId <> 0 Then json = json & ",""jobId"":" & LwNumberText(CDbl(theJobId))
    If Len(theStep) > 0 Then json = json & ",""step"":" & LwJsonText(theStep)
    If thePageSize <> 0 Then json = json & ",""pageSize"":" & CLng(thePageSize)
    If Len(thePageToken) > 0 Then json = json & ",""pageToken"":" & LwJsonText(thePageToken)
    LwListDecisionsRequest = Array("/lenswork.v1.ReviewService/ListDecisions", "{" & Mid(json, 2) & "}")
End Function

Public Function LwListSchedulesRequest(ByVal thePageSize As Long, ByVal thePageToken As String) As Variant
    Dim json As String
    If thePageSize <> 0 Then json = json & ",""pageSize"":" & CLng(thePageSize)
    If Len(thePageToken) > 0 Then json = json & ",""pageToken"":" & LwJsonText(thePageToken)
    LwListSchedulesRequest = Array("/lenswork.v1.ScheduleService/ListSchedules", "{" & Mid(json, 2) & "}")
End Function

Public Function LwPauseScheduleRequest(ByVal theDsa As String) As Variant
    Dim json As String
    If Len(theDsa) > 0 Then json = json & ",""dsa"":" & LwJsonText(theDsa)
    LwPauseScheduleRequest = Array("/lenswork.v1.ScheduleService/PauseSchedule", "{" & Mid(json, 2) & "}")
End Function

Public Function LwResumeScheduleRequest(ByVal theDsa As String) As Variant
    Dim json As String
    If Len(theDsa) > 0 Then json = json & ",""dsa"":" & LwJsonText(theDsa)
    LwResumeScheduleRequest = Array("/lenswork.v1.ScheduleService/ResumeSchedule", "{" & Mid(json, 2) & "}")
End Function

Public Function LwBackfillRequest(ByVal theDsa As String, ByVal theStart As String, ByVal theEnd As String) As Variant
    Dim json As String
    If Len(theDsa) > 0 Then json = json & ",""dsa"":" & LwJsonText(theDsa)
    If Len(theStart) > 0 Then json = json & ",""start"":" & LwJsonText(theStart)
    If Len(theEnd) > 0 Then json = json & ",""end"":" & LwJsonText(theEnd)
    LwBackfillRequest = Array("/lenswork.v1.ScheduleService/Backfill", "{" & Mid(json, 2) & "}")
End Function

Public Function LwPublishEventRequest(ByVal theName As String, ByVal theData As String, _
        ByVal theRequestId As String) As Variant
    Dim json As String
    If Len(theName) > 0 Then json = json & ",""name"":" & LwJsonText(theName)
    If Len(theData) > 0 Then json = json & ",""data"":" & LwJsonText(theData)
    If Len(theRequestId) > 0 Then json = json & ",""requestId"":" & LwJsonText(theRequestId)
    LwPublishEventRequest = Array("/lenswork.v1.ScheduleService/PublishEvent", "{" & Mid(json, 2) & "}")
End Function

Public Function LwListVariablesRequest(ByVal theName As String, ByVal thePageSize As Long, _
        ByVal thePageToken As String) As Variant
    Dim json As String
    If Len(theName) > 0 Then json = json & ",""name"":" & LwJsonText(theName)
    If thePageSize <> 0 Then json = json & ",""pageSize"":" & CLng(thePageSize)
    If Len(thePageToken) > 0 Then json = json & ",""pageToken"":" & LwJsonText(thePageToken)
    LwListVariablesRequest = Array("/lenswork.v1.VariableService/ListVariables", "{" & Mid(json, 2) & "}")
End Function

Public Function LwGetVariableRequest(ByVal theName As String, ByVal thePer As String) As Variant
    Dim json As String
    If Len(theName) > 0 Then json = json & ",""name"":" & LwJsonText(theName)
    If Len(thePer) > 0 Then json = json & ",""per"":" & thePer
    LwGetVariableRequest = Array("/lenswork.v1.VariableService/GetVariable", "{" & Mid(json, 2) & "}")
End Function

Public Function LwSetVariableRequest(ByVal theName As String, ByVal thePer As String, _
        ByVal theValue As String) As Variant
    Dim json As String
    If Len(theName) > 0 Then json = json & ",""name"":" & LwJsonText(theName)
    If Len(thePer) > 0 Then json = json & ",""per"":" & thePer
    If Len(theValue) > 0 Then json = json & ",""value"":" & LwJsonText(theValue)
    LwSetVariableRequest = Array("/lenswork.v1.VariableService/SetVariable", "{" & Mid(json, 2) & "}")
End Function

Public Function LwResetVariableRequest(ByVal theName As String, ByVal thePer As String) As Variant
    Dim json As String
    If Len(theName) > 0 Then json = json & ",""name"":" & LwJsonText(theName)
    If Len(thePer) > 0 Then json = json & ",""per"":" & thePer
    LwResetVariableRequest = Array("/lenswork.v1.VariableService/ResetVariable", "{" & Mid(json, 2) & "}")
End Function

Public Function LwListVariableHistoryRequest(ByVal theName As String, ByVal thePer As String, _
        ByVal thePageSize As Long, ByVal thePageToken As String) As Variant
    Dim json As String
    If Len(theName) > 0 Then json = json & ",""name"":" & LwJsonText(theName)
    If Len(thePer) > 0 Then json = json & ",""per"":" & thePer
    If thePageSize <> 0 Then json = json & ",""pageSize"":" & CLng(thePageSize)
    If Len(thePageToken) > 0 Then json = json & ",""pageToken"":" & LwJsonText(thePageToken)
    LwListVariableHistoryRequest = Array("/lenswork.v1.VariableService/ListVariableHistory", "{" & Mid(json, 2) & "}")
End Function

Public Function LwListDsasResponse_Dsas(ByRef parsed As Variant) As Variant
    LwListDsasResponse_Dsas = LwMember(parsed, "dsas", Array())
End Function

Public Function LwDsa_Name(ByRef parsed As Variant) As String
    LwDsa_Name = LwMember(parsed, "name", "")
End Function

Public Function LwDsa_Description(ByRef parsed As Variant) As String
    LwDsa_Description = LwMember(parsed, "description", "")
End Function

Public Function LwDsa_InputFields(ByRef parsed As Variant) As Variant
    LwDsa_InputFields = LwMember(parsed, "inputFields", Array())
End Function

Public Function LwDsa_Params(ByRef parsed As Variant) As Variant
    LwDsa_Params = LwMember(parsed, "params", Array())
End Function

Public Function LwDsa_Outputs(ByRef parsed As Variant) As Variant
    LwDsa_Outputs = LwMember(parsed, "outputs", Array())
End Function

Public Function LwDsa_InputKind(ByRef parsed As Variant) As String
    LwDsa_InputKind = LwMember(parsed, "inputKind", "")
End Function

Public Function LwDsa_QueryParamCount(ByRef parsed As Variant) As Long
    LwDsa_QueryParamCount = CLng(LwMember(parsed, "queryParamCount", "0"))
End Function

Public Function LwDsa_Connections(ByRef parsed As Variant) As Variant
    LwDsa_Connections = LwMember(parsed, "connections", Array())
End Function

Public Function LwDsa_Version(ByRef parsed As Variant) As String
    LwDsa_Version = LwMember(parsed, "version", "")
End Function

Public Function LwField_Name(ByRef parsed As Variant) As String
    LwField_Name = LwMember(parsed, "name", "")
End Function

Public Function LwField_Type(ByRef parsed As Variant) As String
    LwField_Type = LwMember(parsed, "type", "")
End Function

Public Function LwParam_Name(ByRef parsed As Variant) As String
    LwParam_Name = LwMember(parsed, "name", "")
End Function

Public Function LwParam_Type(ByRef parsed As Variant) As String
    LwParam_Type = LwMember(parsed, "type", "")
End Function

Public Function LwParam_Description(ByRef parsed As Variant) As String
    LwParam_Description = LwMember(parsed, "description", "")
End Function

Public Function LwParam_DefaultValue(ByRef parsed As Variant) As String
    LwParam_DefaultValue = LwMember(parsed, "defaultValue", "")
End Function

Public Function LwParam_HasDefaultValue(ByRef parsed As Variant) As Boolean
    LwParam_HasDefaultValue = Not IsNull(LwMember(parsed, "defaultValue", Null))
End Function

Public Function LwParam_OneOf(ByRef parsed As Variant) As Variant
    LwParam_OneOf = LwMember(parsed, "oneOf", Array())
End Function

Public Function LwOutput_Name(ByRef parsed As Variant) As String
    LwOutput_Name = LwMember(parsed, "name", "")
End Function

Public Function LwOutput_Fields(ByRef parsed As Variant) As Variant
    LwOutput_Fields = LwMember(parsed, "fields", Array())
End Function

Public Function LwGetDsaResponse_Dsa(ByRef parsed As Variant) As Variant
    LwGetDsaResponse_Dsa = LwMember(parsed, "dsa", Array())
End Function

Public Function LwGetServerInfoResponse_Version(ByRef parsed As Variant) As String
    LwGetServerInfoResponse_Version = LwMember(parsed, "version", "")
End Function

Public Function LwGetServerInfoResponse_LowSlots(ByRef parsed As Variant) As Long
    LwGetServerInfoResponse_LowSlots = CLng(LwMember(parsed, "lowSlots", "0"))
End Function

Public Function LwGetServerInfoResponse_MediumSlots(ByRef parsed As Variant) As Long
    LwGetServerInfoResponse_MediumSlots = CLng(LwMember(parsed, "mediumSlots", "0"))
End Function

Public Function LwGetServerInfoResponse_HighSlots(ByRef parsed As Variant) As Long
    LwGetServerInfoResponse_HighSlots = CLng(LwMember(parsed, "highSlots", "0"))
End Function

Public Function LwGetServerInfoResponse_MaxMessageBytes(ByRef parsed As Variant) As Double
    LwGetServerInfoResponse_MaxMessageBytes = CDbl(LwMember(parsed, "maxMessageBytes", "0"))
End Function

Public Function LwGetServerInfoResponse_Problems(ByRef parsed As Variant) As Variant
    LwGetServerInfoResponse_Problems = LwMember(parsed, "problems", Array())
End Function

Public Function LwStartJobResponse_JobId(ByRef parsed As Variant) As Double
    LwStartJobResponse_JobId = CDbl(LwMember(parsed, "jobId", "0"))
End Function

Public Function LwStartArrResponse_JobId(ByRef parsed As Variant) As Double
    LwStartArrResponse_JobId = CDbl(LwMember(parsed, "jobId", "0"))
End Function

Public Function LwStartDbResponse_JobId(ByRef parsed As Variant) As Double
    LwStartDbResponse_JobId = CDbl(LwMember(parsed, "jobId", "0"))
End Function

Public Function LwCreateUploadResponse_UploadId(ByRef parsed As Variant) As String
    LwCreateUploadResponse_UploadId = LwMember(parsed, "uploadId", "")
End Function

Public Function LwAppendUploadResponse_Offset(ByRef parsed As Variant) As Double
    LwAppendUploadResponse_Offset = CDbl(LwMember(parsed, "offset", "0"))
End Function

Public Function LwAppendUploadResponse_JobId(ByRef parsed As Variant) As Double
    LwAppendUploadResponse_JobId = CDbl(LwMember(parsed, "jobId", "0"))
End Function

Public Function LwGetJobResponse_Job(ByRef parsed As Variant) As Variant
    LwGetJobResponse_Job = LwMember(parsed, "job", Array())
End Function

Public Function LwJob_Id(ByRef parsed As Variant) As Double
    LwJob_Id = CDbl(LwMember(parsed, "id", "0"))
End Function

Public Function LwJob_Dsa(ByRef parsed As Variant) As String
    LwJob_Dsa = LwMember(parsed, "dsa", "")
End Function

Public Function LwJob_State(ByRef parsed As Variant) As String
    LwJob_State = LwMember(parsed, "state", "")
End Function

Public Function LwJob_ResultsRetrieved(ByRef parsed As Variant) As Boolean
    LwJob_ResultsRetrieved = LwMember(parsed, "resultsRetrieved", False)
End Function

Public Function LwJob_Error(ByRef parsed As Variant) As Variant
    LwJob_Error = LwMember(parsed, "error", Array())
End Function

Public Function LwJob_CreateTime(ByRef parsed As Variant) As String
    LwJob_CreateTime = LwMember(parsed, "createTime", "")
End Function

Public Function LwJob_StartTime(ByRef parsed As Variant) As String
    LwJob_StartTime = LwMember(parsed, "startTime", "")
End Function

Public Function LwJob_EndTime(ByRef parsed As Variant) As String
    LwJob_EndTime = LwMember(parsed, "endTime", "")
End Function

Public Function LwJob_Steps(ByRef parsed As Variant) As Variant
    LwJob_Steps = LwMember(parsed, "steps", Array())
End Function

Public Function LwJob_Priority(ByRef parsed As Variant) As String
    LwJob_Priority = LwMember(parsed, "priority", "")
End Function

Public Function LwJob_Description(ByRef parsed As Variant) As String
    LwJob_Description = LwMember(parsed, "description", "")
End Function

Public Function LwJob_Locale(ByRef parsed As Variant) As String
    LwJob_Locale = LwMember(parsed, "locale", "")
End Function

Public Function LwJob_Params(ByRef parsed As Variant) As Variant
    LwJob_Params = LwMember(parsed, "params", Array())
End Function

Public Function LwJob_Separator(ByRef parsed As Variant) As String
    LwJob_Separator = LwMember(parsed, "separator", "")
End Function

Public Function LwJob_ExpireTime(ByRef parsed As Variant) As String
    LwJob_ExpireTime = LwMember(parsed, "expireTime", "")
End Function

Public Function LwJob_Input(ByRef parsed As Variant) As Variant
    LwJob_Input = LwMember(parsed, "input", Array())
End Function

Public Function LwJob_Owner(ByRef parsed As Variant) As String
    LwJob_Owner = LwMember(parsed, "owner", "")
End Function

Public Function LwJob_PlanTime(ByRef parsed As Variant) As String
    LwJob_PlanTime = LwMember(parsed, "planTime", "")
End Function

Public Function LwJob_ParentId(ByRef parsed As Variant) As Double
    LwJob_ParentId = CDbl(LwMember(parsed, "parentId", "0"))
End Function

Public Function LwJob_Deliveries(ByRef parsed As Variant) As Variant
    LwJob_Deliveries = LwMember(parsed, "deliveries", Array())
End Function

Public Function LwJobError_Reason(ByRef parsed As Variant) As String
    LwJobError_Reason = LwMember(parsed, "reason", "")
End Function

Public Function LwJobError_Message(ByRef parsed As Variant) As String
    LwJobError_Message = LwMember(parsed, "message", "")
End Function

Public Function LwJobError_Step(ByRef parsed As Variant) As String
    LwJobError_Step = LwMember(parsed, "step", "")
End Function

Public Function LwJobStep_Name(ByRef parsed As Variant) As String
    LwJobStep_Name = LwMember(parsed, "name", "")
End Function

Public Function LwJobStep_IsOutput(ByRef parsed As Variant) As Boolean
    LwJobStep_IsOutput = LwMember(parsed, "isOutput", False)
End Function

Public Function LwJobStep_State(ByRef parsed As Variant) As String
    LwJobStep_State = LwMember(parsed, "state", "")
End Function

Public Function LwJobStep_RowsIn(ByRef parsed As Variant) As Double
    LwJobStep_RowsIn = CDbl(LwMember(parsed, "rowsIn", "0"))
End Function

Public Function LwJobStep_RowsOut(ByRef parsed As Variant) As Double
    LwJobStep_RowsOut = CDbl(LwMember(parsed, "rowsOut", "0"))
End Function

Public Function LwJobStep_RowsRejected(ByRef parsed As Variant) As Double
    LwJobStep_RowsRejected = CDbl(LwMember(parsed, "rowsRejected", "0"))
End Function

Public Function LwJobStep_Duration(ByRef parsed As Variant) As Double
    LwJobStep_Duration = LwNumberOf(Replace(LwMember(parsed, "duration", "0s"), "s", ""))
End Function

Public Function LwJobStep_Kind(ByRef parsed As Variant) As String
    LwJobStep_Kind = LwMember(parsed, "kind", "")
End Function

Public Function LwJobStep_ResultsRetrieved(ByRef parsed As Variant) As Boolean
    LwJobStep_ResultsRetrieved = LwMember(parsed, "resultsRetrieved", False)
End Function

Public Function LwJobStep_RowsInserted(ByRef parsed As Variant) As Double
    LwJobStep_RowsInserted = CDbl(LwMember(parsed, "rowsInserted", "0"))
End Function

Public Function LwJobStep_RowsUpdated(ByRef parsed As Variant) As Double
    LwJobStep_RowsUpdated = CDbl(LwMember(parsed, "rowsUpdated", "0"))
End Function

Public Function LwJobStep_RowsDeleted(ByRef parsed As Variant) As Double
    LwJobStep_RowsDeleted = CDbl(LwMember(parsed, "rowsDeleted", "0"))
End Function

Public Function LwDelivery_Step(ByRef parsed As Variant) As String
    LwDelivery_Step = LwMember(parsed, "step", "")
End Function

Public Function LwDelivery_Email(ByRef parsed As Variant) As Variant
    LwDelivery_Email = LwMember(parsed, "email", Array())
End Function

Public Function LwDelivery_Ftp(ByRef parsed As Variant) As String
    LwDelivery_Ftp = LwMember(parsed, "ftp", "")
End Function

Public Function LwDelivery_State(ByRef parsed As Variant) As String
    LwDelivery_State = LwMember(parsed, "state", "")
End Function

Public Function LwDelivery_Files(ByRef parsed As Variant) As Variant
    LwDelivery_Files = LwMember(parsed, "files", Array())
End Function

Public Function LwDelivery_Attempts(ByRef parsed As Variant) As Long
    LwDelivery_Attempts = CLng(LwMember(parsed, "attempts", "0"))
End Function

Public Function LwDelivery_Error(ByRef parsed As Variant) As String
    LwDelivery_Error = LwMember(parsed, "error", "")
End Function

Public Function LwDelivery_NextAttemptTime(ByRef parsed As Variant) As String
    LwDelivery_NextAttemptTime = LwMember(parsed, "nextAttemptTime", "")
End Function

Public Function LwDelivery_EndTime(ByRef parsed As Variant) As String
    LwDelivery_EndTime = LwMember(parsed, "endTime", "")
End Function

Public Function LwDelivery_MayBeRepeated(ByRef parsed As Variant) As Boolean
    LwDelivery_MayBeRepeated = LwMember(parsed, "mayBeRepeated", False)
End Function

Public Function LwListJobsResponse_Jobs(ByRef parsed As Variant) As Variant
    LwListJobsResponse_Jobs = LwMember(parsed, "jobs", Array())
End Function

Public Function LwListJobsResponse_NextPageToken(ByRef parsed As Variant) As String
    LwListJobsResponse_NextPageToken = LwMember(parsed, "nextPageToken", "")
End Function

Public Function LwGetJobLogResponse_Entries(ByRef parsed As Variant) As Variant
    LwGetJobLogResponse_Entries = LwMember(parsed, "entries", Array())
End Function

Public Function LwLogEntry_Time(ByRef parsed As Variant) As String
    LwLogEntry_Time = LwMember(parsed, "time", "")
End Function

Public Function LwLogEntry_Level(ByRef parsed As Variant) As String
    LwLogEntry_Level = LwMember(parsed, "level", "")
End Function

Public Function LwLogEntry_Step(ByRef parsed As Variant) As String
    LwLogEntry_Step = LwMember(parsed, "step", "")
End Function

Public Function LwLogEntry_Message(ByRef parsed As Variant) As String
    LwLogEntry_Message = LwMember(parsed, "message", "")
End Function

Public Function LwCancelJobResponse_Job(ByRef parsed As Variant) As Variant
    LwCancelJobResponse_Job = LwMember(parsed, "job", Array())
End Function

Public Function LwRetryJobResponse_Job(ByRef parsed As Variant) As Variant
    LwRetryJobResponse_Job = LwMember(parsed, "job", Array())
End Function

Public Function LwListResultRowsResponse_Schema(ByRef parsed As Variant) As Variant
    LwListResultRowsResponse_Schema = LwMember(parsed, "schema", Array())
End Function

Public Function LwListResultRowsResponse_Records(ByRef parsed As Variant) As Variant
    LwListResultRowsResponse_Records = LwMember(parsed, "records", Array())
End Function

Public Function LwListResultRowsResponse_NextPageToken(ByRef parsed As Variant) As String
    LwListResultRowsResponse_NextPageToken = LwMember(parsed, "nextPageToken", "")
End Function

Public Function LwListResultRowsResponse_Offset(ByRef parsed As Variant) As Double
    LwListResultRowsResponse_Offset = CDbl(LwMember(parsed, "offset", "0"))
End Function

Public Function LwListResultRowsResponse_TotalSize(ByRef parsed As Variant) As Double
    LwListResultRowsResponse_TotalSize = CDbl(LwMember(parsed, "totalSize", "0"))
End Function

Public Function LwRecord_Fields(ByRef parsed As Variant) As Variant
    LwRecord_Fields = LwMember(parsed, "fields", Array())
End Function

Public Function LwRecord_Nulls(ByRef parsed As Variant) As Variant
    LwRecord_Nulls = LwMember(parsed, "nulls", Array())
End Function

Public Function LwListReviewsResponse_Reviews(ByRef parsed As Variant) As Variant
    LwListReviewsResponse_Reviews = LwMember(parsed, "reviews", Array())
End Function

Public Function LwListReviewsResponse_NextPageToken(ByRef parsed As Variant) As String
    LwListReviewsResponse_NextPageToken = LwMember(parsed, "nextPageToken", "")
End Function

Public Function LwReview_JobId(ByRef parsed As Variant) As Double
    LwReview_JobId = CDbl(LwMember(parsed, "jobId", "0"))
End Function

Public Function LwReview_Step(ByRef parsed As Variant) As String
    LwReview_Step = LwMember(parsed, "step", "")
End Function

Public Function LwReview_Dsa(ByRef parsed As Variant) As String
    LwReview_Dsa = LwMember(parsed, "dsa", "")
End Function

Public Function LwReview_State(ByRef parsed As Variant) As String
    LwReview_State = LwMember(parsed, "state", "")
End Function

Public Function LwReview_Instructions(ByRef parsed As Variant) As String
    LwReview_Instructions = LwMember(parsed, "instructions", "")
End Function

Public Function LwReview_Reviewers(ByRef parsed As Variant) As Variant
    LwReview_Reviewers = LwMember(parsed, "reviewers", Array())
End Function

Public Function LwReview_EditableFields(ByRef parsed As Variant) As Variant
    LwReview_EditableFields = LwMember(parsed, "editableFields", Array())
End Function

Public Function LwReview_RowCount(ByRef parsed As Variant) As Double
    LwReview_RowCount = CDbl(LwMember(parsed, "rowCount", "0"))
End Function

Public Function LwReview_ApprovedCount(ByRef parsed As Variant) As Double
    LwReview_ApprovedCount = CDbl(LwMember(parsed, "approvedCount", "0"))
End Function

Public Function LwReview_RejectedCount(ByRef parsed As Variant) As Double
    LwReview_RejectedCount = CDbl(LwMember(parsed, "rejectedCount", "0"))
End Function

Public Function LwReview_OpenTime(ByRef parsed As Variant) As String
    LwReview_OpenTime = LwMember(parsed, "openTime", "")
End Function

Public Function LwReview_Deadline(ByRef parsed As Variant) As String
    LwReview_Deadline = LwMember(parsed, "deadline", "")
End Function

Public Function LwReview_CloseTime(ByRef parsed As Variant) As String
    LwReview_CloseTime = LwMember(parsed, "closeTime", "")
End Function

Public Function LwGetReviewResponse_Review(ByRef parsed As Variant) As Variant
    LwGetReviewResponse_Review = LwMember(parsed, "review", Array())
End Function

Public Function LwListReviewRowsResponse_Review(ByRef parsed As Variant) As Variant
    LwListReviewRowsResponse_Review = LwMember(parsed, "review", Array())
End Function

Public Function LwListReviewRowsResponse_Schema(ByRef parsed As Variant) As Variant
    LwListReviewRowsResponse_Schema = LwMember(parsed, "schema", Array())
End Function

Public Function LwListReviewRowsResponse_Rows(ByRef parsed As Variant) As Variant
    LwListReviewRowsResponse_Rows = LwMember(parsed, "rows", Array())
End Function

Public Function LwListReviewRowsResponse_NextPageToken(ByRef parsed As Variant) As String
    LwListReviewRowsResponse_NextPageToken = LwMember(parsed, "nextPageToken", "")
End Function

Public Function LwReviewRow_Row(ByRef parsed As Variant) As Double
    LwReviewRow_Row = CDbl(LwMember(parsed, "row", "0"))
End Function

Public Function LwReviewRow_Record(ByRef parsed As Variant) As Variant
    LwReviewRow_Record = LwMember(parsed, "record", Array())
End Function

Public Function LwReviewRow_Decision(ByRef parsed As Variant) As Variant
    LwReviewRow_Decision = LwMember(parsed, "decision", Array())
End Function

Public Function LwReviewRow_Original(ByRef parsed As Variant) As Variant
    LwReviewRow_Original = LwMember(parsed, "original", Array())
End Function

Public Function LwDecision_Revision(ByRef parsed As Variant) As Double
    LwDecision_Revision = CDbl(LwMember(parsed, "revision", "0"))
End Function

Public Function LwDecision_Verdict(ByRef parsed As Variant) As String
    LwDecision_Verdict = LwMember(parsed, "verdict", "")
End Function

Public Function LwDecision_Reviewer(ByRef parsed As Variant) As String
    LwDecision_Reviewer = LwMember(parsed, "reviewer", "")
End Function

Public Function LwDecision_Time(ByRef parsed As Variant) As String
    LwDecision_Time = LwMember(parsed, "time", "")
End Function

Public Function LwDecision_Note(ByRef parsed As Variant) As String
    LwDecision_Note = LwMember(parsed, "note", "")
End Function

Public Function LwDecision_Edits(ByRef parsed As Variant) As Variant
    LwDecision_Edits = LwMember(parsed, "edits", Array())
End Function

Public Function LwDecision_Rows(ByRef parsed As Variant) As Variant
    LwDecision_Rows = LwMember(parsed, "rows", Array())
End Function

Public Function LwEdit_Field(ByRef parsed As Variant) As String
    LwEdit_Field = LwMember(parsed, "field", "")
End Function

Public Function LwEdit_Value(ByRef parsed As Variant) As String
    LwEdit_Value = LwMember(parsed, "value", "")
End Function

Public Function LwEdit_HasValue(ByRef parsed As Variant) As Boolean
    LwEdit_HasValue = Not IsNull(LwMember(parsed, "value", Null))
End Function

Public Function LwRowRange_First(ByRef parsed As Variant) As Double
    LwRowRange_First = CDbl(LwMember(parsed, "first", "0"))
End Function

Public Function LwRowRange_Last(ByRef parsed As Variant) As Double
    LwRowRange_Last = CDbl(LwMember(parsed, "last", "0"))
End Function

Public Function LwDecideRowsResponse_Review(ByRef parsed As Variant) As Variant
    LwDecideRowsResponse_Review = LwMember(parsed, "review", Array())
End Function

Public Function LwDecideRowsResponse_Revisions(ByRef parsed As Variant) As Variant
    LwDecideRowsResponse_Revisions = LwMember(parsed, "revisions", Array())
End Function

Public Function LwListDecisionsResponse_Decisions(ByRef parsed As Variant) As Variant
    LwListDecisionsResponse_Decisions = LwMember(parsed, "decisions", Array())
End Function

Public Function LwListDecisionsResponse_NextPageToken(ByRef parsed As Variant) As String
    LwListDecisionsResponse_NextPageToken = LwMember(parsed, "nextPageToken", "")
End Function

Public Function LwListSchedulesResponse_Schedules(ByRef parsed As Variant) As Variant
    LwListSchedulesResponse_Schedules = LwMember(parsed, "schedules", Array())
End Function

Public Function LwListSchedulesResponse_NextPageToken(ByRef parsed As Variant) As String
    LwListSchedulesResponse_NextPageToken = LwMember(parsed, "nextPageToken", "")
End Function

Public Function LwSchedule_Dsa(ByRef parsed As Variant) As String
    LwSchedule_Dsa = LwMember(parsed, "dsa", "")
End Function

Public Function LwSchedule_Cron(ByRef parsed As Variant) As String
    LwSchedule_Cron = LwMember(parsed, "cron", "")
End Function

Public Function LwSchedule_Timezone(ByRef parsed As Variant) As String
    LwSchedule_Timezone = LwMember(parsed, "timezone", "")
End Function

Public Function LwSchedule_Paused(ByRef parsed As Variant) As Boolean
    LwSchedule_Paused = LwMember(parsed, "paused", False)
End Function

Public Function LwSchedule_NextTime(ByRef parsed As Variant) As String
    LwSchedule_NextTime = LwMember(parsed, "nextTime", "")
End Function

Public Function LwSchedule_LastJobId(ByRef parsed As Variant) As Double
    LwSchedule_LastJobId = CDbl(LwMember(parsed, "lastJobId", "0"))
End Function

Public Function LwPauseScheduleResponse_Schedule(ByRef parsed As Variant) As Variant
    LwPauseScheduleResponse_Schedule = LwMember(parsed, "schedule", Array())
End Function

Public Function LwResumeScheduleResponse_Schedule(ByRef parsed As Variant) As Variant
    LwResumeScheduleResponse_Schedule = LwMember(parsed, "schedule", Array())
End Function

Public Function LwBackfillResponse_JobIds(ByRef parsed As Variant) As Variant
    LwBackfillResponse_JobIds = LwMember(parsed, "jobIds", Array())
End Function

Public Function LwPublishEventResponse_JobIds(ByRef parsed As Variant) As Variant
    LwPublishEventResponse_JobIds = LwMember(parsed, "jobIds", Array())
End Function

Public Function LwListVariablesResponse_Variables(ByRef parsed As Variant) As Variant
    LwListVariablesResponse_Variables = LwMember(parsed, "variables", Array())
End Function

Public Function LwListVariablesResponse_NextPageToken(ByRef parsed As Variant) As String
    LwListVariablesResponse_NextPageToken = LwMember(parsed, "nextPageToken", "")
End Function

Public Function LwVariable_Name(ByRef parsed As Variant) As String
    LwVariable_Name = LwMember(parsed, "name", "")
End Function

Public Function LwVariable_Per(ByRef parsed As Variant) As Variant
    LwVariable_Per = LwMember(parsed, "per", Array())
End Function

Public Function LwVariable_Value(ByRef parsed As Variant) As String
    LwVariable_Value = LwMember(parsed, "value", "")
End Function

Public Function LwVariable_HasValue(ByRef parsed As Variant) As Boolean
    LwVariable_HasValue = Not IsNull(LwMember(parsed, "value", Null))
End Function

Public Function LwVariable_IsDefault(ByRef parsed As Variant) As Boolean
    LwVariable_IsDefault = LwMember(parsed, "isDefault", False)
End Function

Public Function LwVariable_Type(ByRef parsed As Variant) As String
    LwVariable_Type = LwMember(parsed, "type", "")
End Function

Public Function LwVariable_Description(ByRef parsed As Variant) As String
    LwVariable_Description = LwMember(parsed, "description", "")
End Function

Public Function LwVariable_Revision(ByRef parsed As Variant) As Double
    LwVariable_Revision = CDbl(LwMember(parsed, "revision", "0"))
End Function

Public Function LwVariable_UpdateTime(ByRef parsed As Variant) As String
    LwVariable_UpdateTime = LwMember(parsed, "updateTime", "")
End Function

Public Function LwVariable_JobId(ByRef parsed As Variant) As Double
    LwVariable_JobId = CDbl(LwMember(parsed, "jobId", "0"))
End Function

Public Function LwVariable_SetBy(ByRef parsed As Variant) As String
    LwVariable_SetBy = LwMember(parsed, "setBy", "")
End Function

Public Function LwGetVariableResponse_Variable(ByRef parsed As Variant) As Variant
    LwGetVariableResponse_Variable = LwMember(parsed, "variable", Array())
End Function

Public Function LwSetVariableResponse_Variable(ByRef parsed As Variant) As Variant
    LwSetVariableResponse_Variable = LwMember(parsed, "variable", Array())
End Function

Public Function LwResetVariableResponse_Variable(ByRef parsed As Variant) As Variant
    LwResetVariableResponse_Variable = LwMember(parsed, "variable", Array())
End Function

Public Function LwListVariableHistoryResponse_Values(ByRef parsed As Variant) As Variant
    LwListVariableHistoryResponse_Values = LwMember(parsed, "values", Array())
End Function

Public Function LwListVariableHistoryResponse_NextPageToken(ByRef parsed As Variant) As String
    LwListVariableHistoryResponse_NextPageToken = LwMember(parsed, "nextPageToken", "")
End Function
