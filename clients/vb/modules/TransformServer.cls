VERSION 1.0 CLASS
BEGIN
  MultiUse = -1  'True
END
Attribute VB_Name = "TransformServer"
Attribute VB_GlobalNameSpace = False
Attribute VB_Creatable = False
Attribute VB_PredeclaredId = False
Attribute VB_Exposed = False
' A Lenswork server: where it is, what it can run, and its jobs.
Option Explicit

' host:port or http://host:port; for TLS, https://host:port.
Public Url As String
Public Token As String
' For how many seconds a call goes on without progress. It does not limit how long a job may take.
Public Timeout As Double
' The W3C header that makes jobs part of the caller's trace. If empty, none is sent.
Public traceParent As String

Private Sub Class_Initialize()
    Url = "127.0.0.1:2229"
    Token = ""
    Timeout = 30
    traceParent = ""
End Sub

' Internal. Given "oJob.DataServer = server", without Set, VBScript passes this default member in the server's place.
Public Property Get Boxed() As Variant
Attribute Boxed.VB_UserMemId = 0
    Dim box As Variant
    ReDim box(0)
    Set box(0) = Me
    Boxed = box
End Property

' Whether the server answers at the first try, even if only to refuse the token or to say that it is busy.
Public Function ping() As Boolean
    Dim code As Long
    code = LwCallOnce(Me, LwGetServerInfoRequest()).Code
    ping = (code = 0 Or code = LENSWORK_UNAUTHENTICATED Or code = LENSWORK_PERMISSION_DENIED Or _
        code = LENSWORK_OVERLOADED)
End Function

' For polling, the same in every host. It does not call the server.
Public Sub Pause(ByVal milliseconds As Double)
    LwPause milliseconds / 1000
End Sub

Public Function getJob(ByVal jobId As Long) As Job
    Dim reply As LensworkReply
    Set reply = LwCall(Me, LwGetJobRequest(jobId, 0))
    Set getJob = NewJob(reply, LwGetJobResponse_Job(reply.Body))
End Function

' Of Job, newest first: at most mostJobs of those that the token may see.
Public Function getJobs(ByVal mostJobs As Long) As LensworkList
    Dim reply As LensworkReply, found As Collection, jobs As Variant, pageToken As String
    Dim wanted As Long, pageSize As Long, i As Long
    Set found = New Collection
    Set reply = New LensworkReply
    wanted = CLng(mostJobs)
    Do While wanted > 0
        If wanted > 1000 Then pageSize = 1000 Else pageSize = wanted
        Set reply = LwCall(Me, LwListJobsRequest(pageSize, pageToken, "", "", 0))
        jobs = LwListJobsResponse_Jobs(reply.Body)
        For i = 0 To UBound(jobs)
            found.Add NewJob(reply, jobs(i))
        Next
        wanted = wanted - (UBound(jobs) + 1)
        pageToken = LwListJobsResponse_NextPageToken(reply.Body)
        If Len(pageToken) = 0 Then Exit Do
    Loop
    Set getJobs = LwListOf(reply, found)
End Function

' Of ProcessMap.
Public Function getProcessMaps() As LensworkList
    Dim reply As LensworkReply, found As Collection, dsas As Variant, i As Long
    Set found = New Collection
    Set reply = LwCall(Me, LwListDsasRequest())
    dsas = LwListDsasResponse_Dsas(reply.Body)
    For i = 0 To UBound(dsas)
        found.Add NewProcessMap(reply, dsas(i))
    Next
    Set getProcessMaps = LwListOf(reply, found)
End Function

Public Function getProcessMap(ByVal dsaName As String) As ProcessMap
    Dim reply As LensworkReply
    Set reply = LwCall(Me, LwGetDsaRequest(dsaName))
    Set getProcessMap = NewProcessMap(reply, LwGetDsaResponse_Dsa(reply.Body))
End Function

' per is as in Array("supplier", "acme"), or Array() for a variable that has no per.
Public Function getVariable(ByVal variableName As String, ByRef per As Variant) As LensworkVariable
    Dim reply As LensworkReply, perJson As String
    Set reply = Checked(LwEncodePer(per, perJson))
    If reply.Code = 0 Then Set reply = LwCall(Me, LwGetVariableRequest(variableName, perJson))
    Set getVariable = NewVariable(reply, LwGetVariableResponse_Variable(reply.Body))
End Function

' Waits for the jobs that write the variable.
' The call is sent once, since a repeat could undo a job's change. After UNAVAILABLE it may have been done.
Public Function setVariable(ByVal variableName As String, ByRef per As Variant, _
        ByVal newValue As Variant) As LensworkVariable
    Dim reply As LensworkReply, perJson As String, text As String, problem As String
    problem = LwTextOf(LwValueOf(newValue), text)
    If Len(problem) > 0 Then problem = "the value " & problem Else problem = LwEncodePer(per, perJson)
    Set reply = Checked(problem)
    If reply.Code = 0 Then Set reply = LwCallOnceReachable(Me, LwSetVariableRequest(variableName, perJson, text))
    Set setVariable = NewVariable(reply, LwSetVariableResponse_Variable(reply.Body))
End Function

' The same, to give it its default again.
Public Function resetVariable(ByVal variableName As String, ByRef per As Variant) As LensworkVariable
    Dim reply As LensworkReply, perJson As String
    Set reply = Checked(LwEncodePer(per, perJson))
    If reply.Code = 0 Then Set reply = LwCallOnceReachable(Me, LwResetVariableRequest(variableName, perJson))
    Set resetVariable = NewVariable(reply, LwResetVariableResponse_Variable(reply.Body))
End Function

' Of LensworkReview, newest first: the open ones that the token may decide, or all of them.
Public Function getReviews(ByVal mostReviews As Long, ByVal alsoPast As Boolean) As LensworkList
    Dim reply As LensworkReply, found As Collection, reviews As Variant, pageToken As String
    Dim wanted As Long, i As Long
    Set found = New Collection
    Set reply = New LensworkReply
    wanted = CLng(mostReviews)
    Do While wanted > 0
        Set reply = LwCall(Me, LwListReviewsRequest(wanted, pageToken, alsoPast))
        reviews = LwListReviewsResponse_Reviews(reply.Body)
        For i = 0 To UBound(reviews)
            ' A page ends with all the reviews of a job, and so may be too long.
            If i < wanted Then found.Add NewReview(reply, reviews(i))
        Next
        wanted = wanted - (UBound(reviews) + 1)
        pageToken = LwListReviewsResponse_NextPageToken(reply.Body)
        If Len(pageToken) = 0 Then Exit Do
    Loop
    Set getReviews = LwListOf(reply, found)
End Function

' An empty stepName means the job's only review, or its only open one.
Public Function getReview(ByVal jobId As Long, ByVal stepName As String) As LensworkReview
    Dim reply As LensworkReply
    Set reply = LwCall(Me, LwGetReviewRequest(jobId, stepName))
    Set getReview = NewReview(reply, LwGetReviewResponse_Review(reply.Body))
End Function

Private Function Checked(ByVal problem As String) As LensworkReply
    If Len(problem) > 0 Then
        Set Checked = LwFailure(LENSWORK_INVALID_INPUT, problem)
    Else
        Set Checked = New LensworkReply
    End If
End Function

Private Function NewVariable(ByVal reply As LensworkReply, ByRef variableMessage As Variant) As LensworkVariable
    Dim made As LensworkVariable
    Set made = New LensworkVariable
    made.Prepare reply, variableMessage
    Set NewVariable = made
End Function

Private Function NewReview(ByVal reply As LensworkReply, ByRef reviewMessage As Variant) As LensworkReview
    Dim made As LensworkReview
    Set made = New LensworkReview
    made.Prepare Me, reply, reviewMessage
    Set NewReview = made
End Function

Private Function NewJob(ByVal reply As LensworkReply, ByRef jobMessage As Variant) As Job
    Dim made As Job
    Set made = New Job
    made.Prepare Me, reply, jobMessage
    Set NewJob = made
End Function

Private Function NewProcessMap(ByVal reply As LensworkReply, ByRef dsa As Variant) As ProcessMap
    Dim made As ProcessMap
    Set made = New ProcessMap
    made.Prepare reply, dsa
    Set NewProcessMap = made
End Function
