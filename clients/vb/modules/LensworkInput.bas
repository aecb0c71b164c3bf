Attribute VB_Name = "LensworkInput"
' A caller's input as JSON, one piece for each row. All of it is checked before any is sent.
'
' Each function returns what is wrong with the input, or else "".
Option Explicit

Private Const NO_LIST As String = " is neither a Collection nor an array of one dimension"
Private Const VAR_TYPE_STRING_ARRAY As Long = 8200

' data holds a list of fields for each record, or is an array of rows and columns.
Public Function LwEncodeRecords(ByRef data As Variant, ByVal hasLocale As Boolean, ByRef encoded As Variant) As String
    Dim records As Variant, fields As Variant, size As Long, i As Long, json As String, problem As String
    LwEncodeRecords = ""
    If IsTable(data) Then
        records = LwRowsOf(data)
        size = FilledRowCount(records)
    ElseIf LwElementsOf(data, records) Then
        size = GivenCount(data, records)
    Else
        LwEncodeRecords = "the input is neither a Collection nor an array of one or two dimensions"
        Exit Function
    End If

    encoded = LwNewArray(size)
    For i = 0 To size - 1
        If LwElementsOf(records(i), fields) Then
            problem = EncodeRecord(fields, hasLocale, json)
        Else
            problem = NO_LIST & "; for separated lines, use StartArr"
        End If
        If Len(problem) > 0 Then
            LwEncodeRecords = "record " & (i + 1) & problem
            Exit Function
        End If
        encoded(i) = json
    Next
End Function

Public Function LwEncodeLines(ByRef data As Variant, ByVal hasLocale As Boolean, ByRef encoded As Variant) As String
    Dim lines As Variant
    If LwElementsOf(data, lines) Then
        LwEncodeLines = EncodeEach(lines, GivenCount(data, lines), "line", hasLocale, encoded)
    Else
        LwEncodeLines = "the list of lines" & NO_LIST
    End If
End Function

' How many of the encoded lines at the end may never have been set: in an array of String, those are "".
Public Function LwDoubtfulLineCount(ByRef data As Variant, ByRef encoded As Variant) As Long
    Dim last As Long
    LwDoubtfulLineCount = 0
    If IsObject(data) Then Exit Function
    If VarType(data) <> VAR_TYPE_STRING_ARRAY Then Exit Function
    For last = UBound(encoded) To 0 Step -1
        If Len(encoded(last)) > Len(LwJsonText("")) Then Exit For
    Next
    LwDoubtfulLineCount = UBound(encoded) - last
End Function

' For values whose places count, so that none is left out. noun names one of them in a message.
Public Function LwEncodeTexts(ByRef data As Variant, ByVal noun As String, ByVal hasLocale As Boolean, _
        ByRef encoded As Variant) As String
    Dim values As Variant
    If LwElementsOf(data, values) Then
        LwEncodeTexts = EncodeEach(values, UBound(values) + 1, noun, hasLocale, encoded)
    Else
        LwEncodeTexts = "the list of " & noun & "s" & NO_LIST
    End If
End Function

Private Function EncodeEach(ByRef values As Variant, ByVal size As Long, ByVal noun As String, _
        ByVal hasLocale As Boolean, ByRef encoded As Variant) As String
    Dim i As Long, json As String, problem As String
    EncodeEach = ""
    encoded = LwNewArray(size)
    For i = 0 To size - 1
        problem = LwEncodeValue(values(i), hasLocale, json)
        If Len(problem) > 0 Then
            EncodeEach = noun & " " & (i + 1) & " " & problem
            Exit Function
        End If
        encoded(i) = json
    Next
End Function

' per holds a parameter's name, its value, the next name and so on.
Public Function LwEncodePer(ByRef per As Variant, ByRef json As String) As String
    Dim texts As Variant, members As String, problem As String, i As Long
    problem = LwEncodeTexts(per, "per item", False, texts)
    If Len(problem) = 0 Then
        If UBound(texts) Mod 2 = 0 Then problem = "per needs a value after each parameter's name"
        For i = 1 To UBound(texts) Step 2
            members = members & "," & texts(i - 1) & ":" & texts(i)
        Next
    End If
    json = "{" & Mid(members, 2) & "}"
    LwEncodePer = problem
End Function

' changes holds a field's name, its new value or Null, the next name and so on.
Public Function LwEncodeEdits(ByRef changes As Variant, ByRef json As String) As String
    Dim parts As Variant, newValue As Variant, fieldName As String, text As String, members As String
    Dim problem As String, i As Long
    LwEncodeEdits = ""
    If Not LwElementsOf(changes, parts) Then
        LwEncodeEdits = "the list of changes" & NO_LIST
        Exit Function
    End If
    If UBound(parts) Mod 2 = 0 Then
        LwEncodeEdits = "the changes need a value after each field's name"
        Exit Function
    End If

    For i = 1 To UBound(parts) Step 2
        newValue = LwValueOf(parts(i))
        problem = LwTextOf(LwValueOf(parts(i - 1)), fieldName)
        If Len(problem) = 0 And Not IsNull(newValue) Then
            problem = LwTextOf(newValue, text)
            newValue = text
        End If
        If Len(problem) > 0 Then
            LwEncodeEdits = "change " & ((i + 1) \ 2) & " " & problem
            Exit Function
        End If
        members = members & "," & LwNewEdit(fieldName, newValue)
    Next
    json = "[" & Mid(members, 2) & "]"
End Function

Public Function LwEncodeValue(ByRef value As Variant, ByVal hasLocale As Boolean, ByRef json As String) As String
    Dim text As String, problem As String
    LwEncodeValue = ""
    If Not IsObject(value) Then
        If VarType(value) = vbString Then
            json = LwJsonText(value)
            Exit Function
        End If
    End If
    problem = LwTextOf(value, text)
    ' Under de_DE the server would take the 1.234 that is written here for 1234.
    If hasLocale And InStr(text, ".") > 0 And InStr(text, ":") = 0 Then
        problem = "is a number with a fraction; pass it as text in the inputLocale, or leave inputLocale empty"
    End If
    json = LwJsonText(text)
    LwEncodeValue = problem
End Function

' The rows of an array of two dimensions, each as an array from 0.
Public Function LwRowsOf(ByRef table As Variant) As Variant
    Dim rows As Variant, i As Long
    rows = LwNewArray(LwExtent(table, 1))
    For i = 0 To UBound(rows)
        rows(i) = RowOf(table, LBound(table, 1) + i)
    Next
    LwRowsOf = rows
End Function

Private Function RowOf(ByRef table As Variant, ByVal row As Long) As Variant
    Dim fields As Variant, first As Long, i As Long
    first = LBound(table, 2)
    fields = LwNewArray(UBound(table, 2) - first + 1)
    For i = 0 To UBound(fields)
        If IsObject(table(row, first + i)) Then
            Set fields(i) = table(row, first + i)
        Else
            fields(i) = table(row, first + i)
        End If
    Next
    RowOf = fields
End Function

' Dim a(3) has four places, and callers often fill three. A Collection has only what was added.
Private Function GivenCount(ByRef data As Variant, ByRef elements As Variant) As Long
    Dim last As Long
    GivenCount = UBound(elements) + 1
    If IsObject(data) Then Exit Function
    For last = UBound(elements) To 0 Step -1
        If Not IsUnset(elements(last)) Then Exit For
    Next
    GivenCount = last + 1
End Function

' The rows of a table, up to the last in which anything was set.
Private Function FilledRowCount(ByRef rows As Variant) As Long
    Dim fields As Variant, last As Long
    For last = UBound(rows) To 0 Step -1
        fields = rows(last)
        If GivenCount(fields, fields) > 0 Then Exit For
    Next
    FilledRowCount = last + 1
End Function

Private Function IsUnset(ByRef element As Variant) As Boolean
    Dim fields As Variant
    If Not IsObject(element) Then
        IsUnset = IsEmpty(element)
    ElseIf LwElementsOf(element, fields) Then
        ' As New Collection fills an array with empty ones. In LibreOffice, so does As Collection.
        IsUnset = (UBound(fields) < 0)
    Else
        IsUnset = (element Is Nothing)
    End If
End Function

Private Function IsTable(ByRef data As Variant) As Boolean
    IsTable = False
    If Not IsObject(data) Then
        If IsArray(data) Then IsTable = (LwExtent(data, 2) >= 0 And LwExtent(data, 3) < 0)
    End If
End Function

Private Function EncodeRecord(ByRef fields As Variant, ByVal hasLocale As Boolean, ByRef json As String) As String
    Dim texts As String, nulls As String, fieldJson As String, problem As String, isMissingValue As Boolean, i As Long
    For i = 0 To UBound(fields)
        isMissingValue = False
        If Not IsObject(fields(i)) Then isMissingValue = IsNull(fields(i))
        If isMissingValue Then
            nulls = nulls & "," & i
            fieldJson = """"""
        Else
            problem = LwEncodeValue(fields(i), hasLocale, fieldJson)
            If Len(problem) > 0 Then
                EncodeRecord = ", field " & (i + 1) & " " & problem
                Exit Function
            End If
        End If
        texts = texts & "," & fieldJson
    Next
    If Len(nulls) > 0 Then nulls = "[" & Mid(nulls, 2) & "]"
    json = LwNewRecord("[" & Mid(texts, 2) & "]", nulls)
    EncodeRecord = ""
End Function
