Attribute VB_Name = "LensworkPlatform"
' What the client needs of Windows, in VBA, VB6 and VBScript. LibreOffice has a module of its own with the same names.
Option Explicit

#If VBScript Then
' A script can declare no function of a DLL.
#ElseIf VBA7 Then
Private Declare PtrSafe Sub Sleep Lib "kernel32" (ByVal milliseconds As Long)
Private Declare PtrSafe Function CoCreateGuid Lib "ole32" (ByRef firstByte As Byte) As Long
#Else
Private Declare Sub Sleep Lib "kernel32" (ByVal milliseconds As Long)
Private Declare Function CoCreateGuid Lib "ole32" (ByRef firstByte As Byte) As Long
#End If

Private Const OPTION_ENABLE_REDIRECTS As Long = 6

' Returns the HTTP status and sets answer to the body; or returns 0 and sets it to why there is none.
Public Function LwPost(ByVal address As String, ByVal bearer As String, ByVal traceHeader As String, _
        ByVal json As String, ByVal seconds As Double, ByRef answer As String) As Long
    Dim status As Long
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
Private Function CauseOf(ByVal hexCode As String, ByVal described As String) As String
    Dim cause As String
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

Private Function Exchange(ByVal address As String, ByVal bearer As String, ByVal traceHeader As String, _
        ByVal json As String, ByVal seconds As Long, ByRef answer As String) As Long
    Dim http As Object, milliseconds As Long
    milliseconds = seconds * 1000
    Set http = CreateObject("WinHttp.WinHttpRequest.5.1")
    http.SetTimeouts milliseconds, milliseconds, milliseconds, milliseconds
    http.Open "POST", address, True
    http.Option(OPTION_ENABLE_REDIRECTS) = False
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
Public Function LwClock() As Double
    Dim today As Double, seconds As Double
    Do
        today = Int(CDbl(Now))
        seconds = Timer
    Loop Until today = Int(CDbl(Now))
    LwClock = today * 86400 + seconds
End Function

Public Sub LwPause(ByVal seconds As Double)
#If VBScript Then
    Dim since As Double
    since = LwClock()
    On Error Resume Next
    WScript.Sleep CLng(seconds * 1000)
    Err.Clear
    ' Only Windows Script Host can sleep.
    Do While Abs(LwClock() - since) < seconds
    Loop
#Else
    ' Windows would take a negative time for weeks.
    If seconds > 0 Then Sleep CLng(seconds * 1000)
#End If
End Sub

Public Function LwUniqueId() As String
#If VBScript Then
    LwUniqueId = Mid(CreateObject("Scriptlet.TypeLib").Guid, 2, 36)
#Else
    Dim bytes(15) As Byte, text As String, i As Long
    CoCreateGuid bytes(0)
    For i = 0 To 15
        text = text & Right("0" & Hex(bytes(i)), 2)
    Next
    LwUniqueId = text
#End If
End Function

Public Function LwJoin(ByRef texts As Variant, ByVal separator As String) As String
#If VBScript Then
    ' Wine 8 has no Join.
    LwJoin = JoinByHalves(texts, separator, 0, UBound(texts))
#Else
    LwJoin = Join(texts, separator)
#End If
End Function

#If VBScript Then
Private Function JoinByHalves(ByRef texts As Variant, ByVal separator As String, ByVal first As Long, _
        ByVal last As Long) As String
    Dim joined As String, middle As Long, i As Long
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
#End If

Public Function LwExcelRange(ByVal cells As Object) As Object
    Set LwExcelRange = cells
End Function

' An array of values for each row.
Public Function LwCellValues(ByVal cells As Object) As Variant
    Dim values As Variant, exact As Variant, row As Long, column As Long
    ' Only Value knows dates, but it rounds what is formatted as money to four places.
    values = AsTable(cells.Value)
    exact = AsTable(cells.Value2)
    For row = LBound(values, 1) To UBound(values, 1)
        For column = LBound(values, 2) To UBound(values, 2)
            If VarType(values(row, column)) = vbCurrency Then values(row, column) = exact(row, column)
        Next
    Next
    LwCellValues = LwRowsOf(values)
End Function

' A range of one cell gives a value and no array.
Private Function AsTable(ByRef values As Variant) As Variant
    Dim table As Variant
    If IsArray(values) Then
        AsTable = values
    Else
        ReDim table(0, 0)
        table(0, 0) = values
        AsTable = table
    End If
End Function
