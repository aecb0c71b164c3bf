Attribute VB_Name = "LensworkStart"
' Starts a job on encoded rows: in one request if they fit, and else as an upload.
Option Explicit

Private Const PART_CHARACTERS As Long = 500000

' options has a request id, so that nothing here can make a second job. Sets jobId if the reply is no failure.
Public Function LwStartRows(ByVal server As TransformServer, ByVal options As String, ByRef rows As Variant, _
        ByVal areRecords As Boolean, ByRef jobId As Long) As LensworkReply
    Dim reply As LensworkReply, sent As Long, furthest As Long, since As Double
    If PartSize(rows, 0) <= UBound(rows) Then
        ' A server that restarts forgets the upload, which then begins again.
        furthest = -1
        Do
            Set reply = Upload(server, options, rows, areRecords, sent)
            If reply.Code <> LENSWORK_UPLOAD_NOT_FOUND Then Exit Do
            If sent > furthest Then
                furthest = sent
                since = LwClock()
            End If
        Loop While LwBackOff(server, since, 0)
        jobId = CLng(LwAppendUploadResponse_JobId(reply.Body))
    ElseIf areRecords Then
        Set reply = LwCall(server, LwStartJobRequest(options, LwJsonList(rows)))
        jobId = CLng(LwStartJobResponse_JobId(reply.Body))
    Else
        Set reply = LwCall(server, LwStartArrRequest(options, LwJsonList(rows)))
        jobId = CLng(LwStartArrResponse_JobId(reply.Body))
    End If
    Set LwStartRows = reply
End Function

Private Function Upload(ByVal server As TransformServer, ByVal options As String, ByRef rows As Variant, _
        ByVal areRecords As Boolean, ByRef sent As Long) As LensworkReply
    Dim reply As LensworkReply, uploadId As String, size As Long, part As String, isLast As Boolean
    sent = 0
    Set reply = LwCall(server, LwCreateUploadRequest(options, ""))
    uploadId = LwCreateUploadResponse_UploadId(reply.Body)
    Do While reply.Code = 0 And sent <= UBound(rows)
        size = PartSize(rows, sent)
        part = LwJsonList(LwSlice(rows, sent, size))
        isLast = (sent + size > UBound(rows))
        If areRecords Then
            Set reply = LwCall(server, LwAppendUploadRequest(uploadId, sent, part, "", "", "", isLast))
        Else
            Set reply = LwCall(server, LwAppendUploadRequest(uploadId, sent, "", part, "", "", isLast))
        End If
        If reply.Code = 0 Then sent = sent + size
    Loop
    Set Upload = reply
End Function

' How many rows, from first on, go into one request.
Private Function PartSize(ByRef rows As Variant, ByVal first As Long) As Long
    Dim characters As Long, i As Long
    For i = first To UBound(rows)
        characters = characters + Len(rows(i))
        If characters > PART_CHARACTERS And i > first Then Exit For
    Next
    PartSize = i - first
End Function
