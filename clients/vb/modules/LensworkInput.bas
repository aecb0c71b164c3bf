Attribute VB_Name = "LensworkInput"
' A caller's input as JSON, one piece for each row. All of it is checked before any is sent.
'
' Each function returns what is wrong with the input, or else "".
Option Explicit

Private Const NO_LIST As String = " is neither a Collection nor an array of one dimension"

' data holds a list of fields for each record, or is an array of rows and columns.
Public Function LwEncodeRecords(ByRef data As Variant, ByVal hasLocale As Boolean, ByRef encoded As Variant) As String
    Dim records As Variant, fields As Variant, i As Long, json As String, problem As String
    LwEncodeRecords = ""
    If IsTable(data) Then
        records = LwRowsOf(data)
    ElseIf Not LwElementsOf(data, records) Then
        LwEncodeRecords = "the input is neither a Collection nor an array of one or two dimensions"
        Exit Function
    End If

    encoded = LwNewArray(UBound(records) + 1)
    For i = 0 To UBound(records)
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

' For lines and query parameters. noun names one of them in a message.
Public Function LwEncodeTexts(ByRef data As Variant, ByVal noun As String, ByVal hasLocale As Boolean, _
        ByRef encoded As Variant) As String
    Dim values As Variant, i As Long, json As String, problem As String
    LwEncodeTexts = ""
    If Not LwElementsOf(data, values) Then
        LwEncodeTexts = "the list of " & noun & "s" & NO_LIST
        Exit Function
    End If

    encoded = LwNewArray(UBound(values) + 1)
    For i = 0 To UBound(values)
        problem = LwEncodeValue(values(i), hasLocale, json)
        If Len(problem) > 0 Then
            LwEncodeTexts = noun & " " & (i + 1) & " " & problem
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
