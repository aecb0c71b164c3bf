Attribute VB_Name = "LensworkJson"
' JSON, in time that grows with its length.
'
' A parsed list is an array from 0, and a parsed object an array of name, value, name, value. A number stays text.
Option Explicit

' Returns False unless text is one whole object.
Public Function LwParseJson(ByVal text As String, ByRef parsed As Variant) As Boolean
    Dim pieces As Variant, stack As Variant, opened As Variant
    Dim top As Long, depth As Long, last As Long, i As Long, place As Long, room As Long
    Dim between As String, symbol As String, word As String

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
                If InStr(1, "[]{},: " & vbTab & vbCr & vbLf, symbol, vbBinaryCompare) = 0 Then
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
Public Function LwMember(ByRef parsed As Variant, ByVal memberName As String, ByRef absent As Variant) As Variant
    Dim i As Long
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
Public Function LwJsonText(ByVal text As String) As String
    If InStr(text, "\") > 0 Then text = Replace(text, "\", "\\")
    LwJsonText = """" & Replace(text, """", "\""") & """"
End Function

Public Function LwEscapeControls(ByVal json As String) As String
    Dim code As Long
    For code = 0 To 31
        If InStr(1, json, Chr(code), vbBinaryCompare) > 0 Then
            json = Replace(json, Chr(code), "\u" & Right("000" & Hex(code), 4))
        End If
    Next
    LwEscapeControls = json
End Function

Public Function LwJsonList(ByRef jsonValues As Variant) As String
    LwJsonList = "[" & LwJoin(jsonValues, ",") & "]"
End Function

' Replaces the values of the stack from first on by one array of them.
Private Sub Gather(ByRef stack As Variant, ByVal first As Long, ByRef top As Long)
    If top = first + 2 Then
        stack(first) = Array(stack(first), stack(first + 1))
    Else
        stack(first) = LwSlice(stack, first, top - first)
    End If
    top = first + 1
End Sub

Private Function ValueOfWord(ByVal word As String) As Variant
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
Private Function SplitAtQuotes(ByVal text As String) As Variant
    Dim pieces As Variant, i As Long
    Dim backslash As String, innerQuote As String, outerQuote As String
    backslash = Chr(1)
    innerQuote = Chr(2)
    outerQuote = Chr(3)

    text = Replace(Replace(text, "\\", backslash), "\""", innerQuote)
    text = Replace(Replace(text, """", outerQuote), innerQuote, """")
    If InStr(1, text, "\", vbBinaryCompare) > 0 Then
        text = Replace(Replace(Replace(text, "\n", vbLf), "\r", vbCr), "\t", vbTab)
        text = Replace(Replace(Replace(text, "\b", Chr(8)), "\f", Chr(12)), "\/", "/")
    End If

    If InStr(1, text, "\", vbBinaryCompare) = 0 Then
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

Private Function DecodeUnits(ByVal text As String, ByVal backslash As String) As String
    Dim runs As Variant, i As Long, code As Long, unit As String
    runs = Split(text, "\u")
    runs(0) = Replace(runs(0), backslash, "\")
    For i = 1 To UBound(runs)
        code = CLng("&H" & Left(runs(i), 4)) And 65535
        ' Wine 8 has no ChrW, and the server escapes nothing above ASCII.
        If code < 128 Then unit = Chr(code) Else unit = ChrW(code)
        runs(i) = unit & Replace(Mid(runs(i), 5), backslash, "\")
    Next
    DecodeUnits = LwJoin(runs, "")
End Function
