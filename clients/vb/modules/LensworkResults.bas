Attribute VB_Name = "LensworkResults"
' Reads an output, a page at a time.
Option Explicit

' An empty stepName means the only output. Under one readId, a page whose answer was lost can be asked for again.
Public Function LwReadResults(ByVal server As TransformServer, ByVal jobId As Long, ByVal stepName As String, _
        ByVal shouldWait As Boolean, ByVal again As Boolean, ByVal readId As String) As TransformedRecords
    Dim results As TransformedRecords, reply As LensworkReply
    Dim page As Variant, separator As String, pageToken As String, seconds As Double
    Dim jobMessage As Variant, wasDelivered As Boolean
    Set results = New TransformedRecords
    Set LwReadResults = results

    ' The waiting is done in short calls of GetJob, so that a slow job is never taken for a silent server.
    Do
        Set reply = LwCall(server, LwGetJobRequest(jobId, seconds))
        If reply.Code <> 0 Then Exit Do
        jobMessage = LwGetJobResponse_Job(reply.Body)
        separator = LwJob_Separator(jobMessage)
        Set reply = LwCall(server, LwListResultRowsRequest(jobId, stepName, False, 0, again, readId, 0, ""))
        seconds = 1
        If CDbl(server.Timeout) < 2 Then seconds = Int(server.Timeout * 500) / 1000
        If shouldWait And reply.Code = LENSWORK_RESULTS_DELIVERED Then
            ' If the first try fails for good, there are rows after all. Only a job seen after the refusal can tell.
            If wasDelivered And Not IsSending(jobMessage) Then Exit Do
            If wasDelivered Then LwPause 0.1
            wasDelivered = True
            seconds = 0
        ElseIf reply.Code <> LENSWORK_JOB_NOT_COMPLETED Then
            Exit Do
        End If
    Loop While shouldWait

    If reply.Code = 0 Then results.Prepare reply.Body, separator
    Do While reply.Code = 0
        page = reply.Body
        results.AddRows LwListResultRowsResponse_Records(page)
        pageToken = LwListResultRowsResponse_NextPageToken(page)
        If Len(pageToken) = 0 Then Exit Do
        Set reply = LwCall(server, LwListResultRowsRequest(jobId, stepName, False, 0, again, readId, 0, pageToken))
    Loop
    If reply.Code = LENSWORK_RESULTS_ALREADY_RETRIEVED Or reply.Code = LENSWORK_RESULTS_DELIVERED Then
        ' The server names the field of its own API.
        reply.Message = Replace(reply.Message, "set `again`", "set the Job's `readAgain`")
    End If
    If reply.Code <> 0 Then results.Fail reply.Code, reply.Message
End Function

' The names of a list of Field messages.
Public Function LwFieldNames(ByRef fields As Variant) As Variant
    Dim names As Variant, i As Long
    names = LwNewArray(UBound(fields) + 1)
    For i = 0 To UBound(names)
        names(i) = LwField_Name(fields(i))
    Next
    LwFieldNames = names
End Function

' The fields of a Record message, with Empty for NULL.
Public Function LwTextsOf(ByRef row As Variant) As Variant
    Dim texts As Variant, nulls As Variant, i As Long
    ' Nearly every record has one member, its fields.
    If UBound(row) = 1 Then
        LwTextsOf = row(1)
        Exit Function
    End If
    texts = LwRecord_Fields(row)
    nulls = LwRecord_Nulls(row)
    For i = 0 To UBound(nulls)
        texts(CLng(nulls(i))) = Empty
    Next
    LwTextsOf = texts
End Function

Public Function LwListOf(ByVal outcome As LensworkReply, ByVal found As Collection) As LensworkList
    Dim made As LensworkList
    Set made = New LensworkList
    made.Prepare outcome, found
    Set LwListOf = made
End Function

' Whether the first try at a delivery has yet to end. The job's own is not tried until the job has completed.
Private Function IsSending(ByRef jobMessage As Variant) As Boolean
    Dim messages As Variant, i As Long
    IsSending = False
    messages = LwJob_Deliveries(jobMessage)
    For i = 0 To UBound(messages)
        If LwDelivery_State(messages(i)) = LW_DELIVERY_STATE_PENDING And Len(LwDelivery_Error(messages(i))) = 0 Then
            If Len(LwDelivery_Step(messages(i))) > 0 Then IsSending = True
            If LwJob_State(jobMessage) = LW_JOB_STATE_COMPLETED Then IsSending = True
        End If
    Next
End Function
