' The ways to pause between polls.
Option Explicit

Public Sub Main()
    Dim server As TransformServer, since As Double
    Set server = New TransformServer
    since = LwClock()
    server.Pause 300
    ExpectPause "Pause", since, 0.28
    since = LwClock()
    Sleep (3 * 100)
    ExpectPause "Sleep", since, 0.28
    since = LwClock()
    server.Pause 0
    server.Pause -1
    Sleep -1
    ExpectPause "no time", since, 0
    SayTally
End Sub

Private Sub ExpectPause(ByVal subject As String, ByVal since As Double, ByVal least As Double)
    Dim seconds As Double
    seconds = LwClock() - since
    Expect subject & " took " & seconds, LwBooleanText(seconds >= least And seconds < 10), "true"
End Sub
