Attribute VB_Name = "LensworkValues"
' A caller's values as text, the same under any regional settings.
Option Explicit

Private Const VAR_TYPE_LONG_LONG As Long = 20
Private Const MILLISECONDS_A_DAY As Long = 86400000

' Returns why the value has no text, to follow the name of its place, or else "".
Public Function LwTextOf(ByRef value As Variant, ByRef text As String) As String
    LwTextOf = ""
    If IsObject(value) Then
        LwTextOf = "is an object; pass its value"
        Exit Function
    End If
    Select Case VarType(value)
        Case vbString
            text = value
        Case vbEmpty
            text = ""
        Case vbInteger, vbLong, vbByte, VAR_TYPE_LONG_LONG
            text = CStr(value)
        Case vbDouble, vbSingle, vbCurrency, vbDecimal
            text = LwNumberText(value)
        Case vbDate
            text = DateText(CDbl(value))
        Case vbBoolean
            text = LwBooleanText(value)
        Case vbNull
            LwTextOf = "is Null, which only a record's field can be"
        Case vbError
            LwTextOf = "is an error value, such as #N/A"
        Case Else
            LwTextOf = "is not text, a number, a date or a Boolean"
    End Select
End Function

' A worksheet's cell or a recordset's field stands for its value.
Public Function LwValueOf(ByRef given As Variant) As Variant
    ' LibreOffice takes a Variant for an object throughout, once a dot follows its name.
    Dim holder As Object
    If IsObject(given) Then
        Set holder = given
        LwValueOf = holder.Value
    Else
        LwValueOf = given
    End If
End Function

Public Function LwBooleanText(ByVal truth As Boolean) As String
    If truth Then LwBooleanText = "true" Else LwBooleanText = "false"
End Function

Public Function LwNumberText(ByVal number As Variant) As String
    Dim text As String
    If VarType(number) = vbDouble Then
        ' CStr would round off the last of the 16 digits that these hold exactly.
        If Abs(number) >= 1E+15 And Abs(number) < 1E+16 And number = Fix(number) Then
            LwNumberText = SixteenDigits(number)
            Exit Function
        End If
    End If
    text = Replace(CStr(number), DecimalMark(), ".")
    ' LibreOffice pads a Currency with zeros.
    If InStr(text, ".") > 0 And InStr(text, "E") = 0 Then
        Do While Right(text, 1) = "0"
            text = Left(text, Len(text) - 1)
        Loop
        If Right(text, 1) = "." Then text = Left(text, Len(text) - 1)
    End If
    LwNumberText = text
End Function

' Reads a number as JSON writes it.
Public Function LwNumberOf(ByVal text As String) As Double
    LwNumberOf = CDbl(Replace(text, ".", DecimalMark()))
End Function

' "JOB_STATE_WAITING_FOR_REVIEW", with the prefix "JOB_STATE_", is "WaitingForReview".
Public Function LwEnumWord(ByVal enumName As String, ByVal prefix As String) As String
    Dim words As Variant, joined As String, i As Long
    words = Split(Mid(enumName, Len(prefix) + 1), "_")
    For i = 0 To UBound(words)
        ' Under Turkish settings, LCase may take the dot off an i.
        joined = joined & Left(words(i), 1) & LCase(Replace(Mid(words(i), 2), "I", "i"))
    Next
    LwEnumWord = joined
End Function

Private Function DecimalMark() As String
    DecimalMark = Mid(CStr(1.5), 2, 1)
End Function

Private Function SixteenDigits(ByVal number As Double) As String
    Dim upper As Double
    upper = Fix(number / 100000000)
    If Abs(upper * 100000000) > Abs(number) Then upper = upper - Sgn(number)
    SixteenDigits = CStr(CLng(upper)) & Padded(CLng(Abs(number - upper * 100000000)), 8)
End Function

' ISO 8601. A Date counts days from 1899-12-30, and on that day it is only a time.
Private Function DateText(ByVal serial As Double) As String
    Dim days As Long, milliseconds As Long, calendarDay As Date, text As String
    days = CLng(Fix(serial))
    milliseconds = CLng(Abs(serial - days) * MILLISECONDS_A_DAY)
    If milliseconds = MILLISECONDS_A_DAY Then
        days = days + 1
        milliseconds = 0
    End If
    If days = 0 Then
        DateText = TimeText(milliseconds)
        Exit Function
    End If
    calendarDay = CDate(days)
    text = Padded(Year(calendarDay), 4) & "-" & Padded(Month(calendarDay), 2) & "-" & Padded(Day(calendarDay), 2)
    If milliseconds > 0 Then text = text & " " & TimeText(milliseconds)
    DateText = text
End Function

Private Function TimeText(ByVal milliseconds As Long) As String
    Dim seconds As Long, text As String
    seconds = milliseconds \ 1000
    text = Padded(seconds \ 3600, 2) & ":" & Padded((seconds \ 60) Mod 60, 2) & ":" & Padded(seconds Mod 60, 2)
    If milliseconds Mod 1000 > 0 Then text = text & "." & Padded(milliseconds Mod 1000, 3)
    TimeText = text
End Function

Private Function Padded(ByVal number As Long, ByVal digits As Long) As String
    Padded = Right("00000000" & CStr(number), digits)
End Function
