' What the tests' modules need of their interpreter.
Option Explicit

Private mPassed As Long
Private mFailed As Long
Private mUnits As String

#If VBScript Then
Public Sub RunMain()
    On Error Resume Next
    Main
    If Err.Number <> 0 Then Say "error " & Err.Number & ": " & Err.Description
End Sub

Public Sub Say(ByVal text As String)
    WScript.Echo text
End Sub

Public Function FromEnvironment(ByVal variable As String) As String
    ' Wine leaves a NUL at the end.
    FromEnvironment = Replace(CreateObject("WScript.Shell").ExpandEnvironmentStrings("%" & variable & "%"), Chr(0), "")
End Function

Public Function LinesOf(ByVal path As String) As Variant
    LinesOf = Split(CreateObject("Scripting.FileSystemObject").OpenTextFile(path).ReadAll(), vbLf)
End Function

Private Function UnitOf(ByVal code As Long) As String
    If Len(mUnits) = 0 Then
        mUnits = CreateObject("Scripting.FileSystemObject").OpenTextFile(FromEnvironment("UNITS"), 1, False, -1).ReadAll()
    End If
    If code = 0 Then UnitOf = Chr(0) Else UnitOf = Mid(mUnits, code, 1)
End Function
#Else
Public Sub RunMain()
    On Error GoTo failed
    Main
    Exit Sub
failed:
    Say "error " & Err.Number & " in a line " & Erl & ": " & Err.Description
End Sub

Public Sub Say(ByVal text As String)
    Dim channel As Integer
    channel = FreeFile
    Open Environ("SAID") For Append As #channel
    Print #channel, text
    Close #channel
End Sub

Public Function FromEnvironment(ByVal variable As String) As String
    FromEnvironment = Environ(variable)
End Function

Public Function LinesOf(ByVal path As String) As Variant
    Dim reader As Object
    Set reader = CreateUnoService("com.sun.star.io.TextInputStream")
    reader.setInputStream CreateUnoService("com.sun.star.ucb.SimpleFileAccess").openFileRead(ConvertToURL(path))
    LinesOf = Split(reader.readString(Array(), False), vbLf)
End Function

Private Function UnitOf(ByVal code As Long) As String
    UnitOf = ChrW(code)
End Function
#End If

' Decodes \uXXXX.
Public Function Unescaped(ByVal text As String) As String
    Dim runs As Variant, i As Long
    runs = Split("." & text, "\u")
    For i = 1 To UBound(runs)
        runs(i) = UnitOf(CLng("&H" & Left(runs(i), 2)) * 256 + CLng("&H" & Mid(runs(i), 3, 2))) & Mid(runs(i), 5)
    Next
    Unescaped = Mid(LwJoin(runs, ""), 2)
End Function

Public Function IsSame(ByVal one As String, ByVal other As String) As Boolean
    ' Wine's StrComp stops at a NUL, and its = passes over control characters.
    IsSame = (Len(one) = Len(other) And InStr(1, "." & one, "." & other, vbBinaryCompare) = 1)
End Function

Public Sub Expect(ByVal subject As String, ByVal actual As String, ByVal expected As String)
    If IsSame(actual, expected) Then
        mPassed = mPassed + 1
    Else
        mFailed = mFailed + 1
        Say Left(subject, 200) & ": [" & Left(actual, 500) & "] is not [" & Left(expected, 500) & "]"
    End If
End Sub

Public Sub SayTally()
    Say CLng(mPassed) & " passed, " & CLng(mFailed) & " failed"
End Sub

Public Function ServerAt(ByVal address As String) As TransformServer
    Dim server As TransformServer
    Set server = New TransformServer
    server.Url = address
    Set ServerAt = server
End Function

' A Job for the server that URL names.
Public Function PlainJob() As Job
    Dim made As Job
    Set made = New Job
    made.DataServer = ServerAt(FromEnvironment("URL"))
    Set PlainJob = made
End Function

Public Function Listed(ByVal texts As Variant) As String
    Dim text As Variant, joined As String
    For Each text In texts
        joined = joined & "," & text
    Next
    Listed = Mid(joined, 2)
End Function
