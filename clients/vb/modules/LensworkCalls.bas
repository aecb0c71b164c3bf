Attribute VB_Name = "LensworkCalls"
' Sends the requests of LensworkWire, and repeats them while the server is unavailable or overloaded.
Option Explicit

Private Const MOST_SECONDS As Long = 2000000

Public Function LwFailure(ByVal errorNumber As Long, ByVal cause As String) As LensworkReply
    Dim reply As LensworkReply
    Set reply = New LensworkReply
    reply.Code = errorNumber
    reply.Message = cause
    Set LwFailure = reply
End Function

' Only for requests that are safe to repeat.
Public Function LwCall(ByVal server As TransformServer, ByRef request As Variant) As LensworkReply
    Set LwCall = Repeated(server, request, LwClock())
End Function

' Waits until the server answers, and then makes one try at a request that is not safe to repeat.
' One that is refused as OVERLOADED does not count, since nothing of it was done.
Public Function LwCallOnceReachable(ByVal server As TransformServer, ByRef request As Variant) As LensworkReply
    Dim reply As LensworkReply, since As Double
    since = LwClock()
    Do
        Set reply = Repeated(server, LwGetServerInfoRequest(), since)
        If reply.Code <> 0 Then Exit Do
        Set reply = LwCallOnce(server, request)
        If reply.Code <> LENSWORK_OVERLOADED Then Exit Do
    Loop While LwBackOff(server, since, reply.RetryAfter)
    Set LwCallOnceReachable = reply
End Function

Public Function LwCallOnce(ByVal server As TransformServer, ByRef request As Variant) As LensworkReply
    Dim problem As String, address As String, answer As String, status As Long
    problem = ProblemWith(server)
    If Len(problem) > 0 Then
        Set LwCallOnce = LwFailure(LENSWORK_INVALID_INPUT, problem)
        Exit Function
    End If

    address = FullUrl(server.Url)
    status = LwPost(address & request(0), server.Token, server.traceParent, LwEscapeControls(request(1)), _
        server.Timeout, answer)
    If status = 0 Then
        Set LwCallOnce = LwFailure(LENSWORK_UNAVAILABLE, "cannot reach " & address & ": " & answer)
    Else
        Set LwCallOnce = ReplyOf(address, status, answer)
    End If
End Function

' Pauses before another try, for longer as time goes by. Returns False if the timeout allows none.
Public Function LwBackOff(ByVal server As TransformServer, ByVal since As Double, _
        ByVal leastSeconds As Double) As Boolean
    Dim waited As Double, remaining As Double, seconds As Double, asked As Double
    waited = LwClock() - since
    remaining = server.Timeout - waited
    LwBackOff = (remaining > leastSeconds)
    If remaining <= leastSeconds Then Exit Function
    seconds = 0.05 + Abs(waited) / 2
    If seconds > 5 Then seconds = 5
    ' The clock's last digits keep callers from all coming back at once. Rnd would disturb the host's sequence.
    asked = leastSeconds * (1 + (since * 37 - Int(since * 37)) / 4)
    If seconds < asked Then seconds = asked
    If seconds > remaining Then seconds = remaining
    LwPause seconds
End Function

Private Function Repeated(ByVal server As TransformServer, ByRef request As Variant, _
        ByVal since As Double) As LensworkReply
    Dim reply As LensworkReply
    Do
        Set reply = LwCallOnce(server, request)
        If reply.Code <> LENSWORK_UNAVAILABLE And reply.Code <> LENSWORK_OVERLOADED Then Exit Do
    Loop While LwBackOff(server, since, reply.RetryAfter)
    Set Repeated = reply
End Function

Private Function ReplyOf(ByVal address As String, ByVal status As Long, ByVal answer As String) As LensworkReply
    Dim reply As LensworkReply, parsed As Variant, errorNumber As Long
    If Not LwParseJson(answer, parsed) Then parsed = Empty

    If status = 200 And Not IsEmpty(parsed) Then
        Set reply = New LensworkReply
        reply.Body = parsed
    Else
        If Not IsEmpty(parsed) Then errorNumber = NumberOfError(parsed)
        If errorNumber > 0 Then
            Set reply = LwFailure(errorNumber, LwMember(parsed, "message", ""))
            reply.RetryAfter = LwNumberOf(LwMember(parsed, "retryAfter", "0"))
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
Private Function NumberOfError(ByRef parsed As Variant) As Long
    NumberOfError = 0
    On Error Resume Next
    NumberOfError = CLng(LwMember(parsed, "number", 0))
    Err.Clear
End Function

Private Function ProblemWith(ByVal server As TransformServer) As String
    Dim address As String, seconds As Double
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
    ElseIf seconds <= 0 Or seconds > MOST_SECONDS Then
        ProblemWith = "the server's Timeout must be more than 0 and at most " & MOST_SECONDS & " seconds"
    End If
End Function

' Returns "" for a scheme other than http and https.
Private Function FullUrl(ByVal given As String) As String
    Dim address As String, scheme As String
    address = Trim(given)
    If InStr(address, "://") = 0 Then address = "http://" & address
    scheme = LCase(Left(address, InStr(address, "://") - 1))
    Do While Right(address, 1) = "/"
        address = Left(address, Len(address) - 1)
    Loop
    If scheme = "http" Or scheme = "https" Then FullUrl = address Else FullUrl = ""
End Function

Private Function HasOnly(ByVal text As String, ByVal punctuation As String) As Boolean
    Dim allowed As String, i As Long
    allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~" & punctuation
    HasOnly = True
    For i = 1 To Len(text)
        If InStr(1, allowed, Mid(text, i, 1), vbBinaryCompare) = 0 Then HasOnly = False
    Next
End Function
