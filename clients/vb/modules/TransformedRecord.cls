VERSION 1.0 CLASS
BEGIN
  MultiUse = -1  'True
END
Attribute VB_Name = "TransformedRecord"
Attribute VB_GlobalNameSpace = False
Attribute VB_Creatable = False
Attribute VB_PredeclaredId = False
Attribute VB_Exposed = False
' One row of results.
Option Explicit

' Empty stands for NULL.
Private mTexts As Variant
Private mNames As Variant
Private mSeparator As String

Public Function Count() As Long
    Count = UBound(mNames) + 1
End Function

' Of TransformedField.
Public Property Get Items() As Collection
    Dim fields As Collection, i As Long
    Set fields = New Collection
    For i = 0 To UBound(mTexts)
        fields.Add FieldAt(i)
    Next
    Set Items = fields
End Property

' The field of that name, or at that position from 1. Raises error 5 if there is none.
Public Function Item(ByVal nameOrPosition As Variant) As TransformedField
Attribute Item.VB_UserMemId = 0
    Dim place As Long
    If VarType(nameOrPosition) = vbString Then
        place = PlaceOf(nameOrPosition, vbBinaryCompare)
        If place < 0 Then place = PlaceOf(nameOrPosition, vbTextCompare)
    Else
        place = CLng(nameOrPosition) - 1
    End If
    If place < 0 Or place > UBound(mNames) Then
        Err.Raise 5, "Lenswork", "there is no field " & nameOrPosition & "; the fields are " & LwJoin(mNames, ", ")
    End If
    Set Item = FieldAt(place)
End Function

' The fields, joined by the job's separator. Only a field that holds it or a line break is quoted.
Public Property Get tabSepResult() As String
    Dim text As String, joined As String, i As Long
    For i = 0 To UBound(mTexts)
        text = mTexts(i) & ""
        If InStr(text, mSeparator) > 0 Or InStr(text, vbLf) > 0 Or InStr(text, vbCr) > 0 Then
            text = """" & Replace(text, """", """""") & """"
        End If
        If i = 0 Then joined = text Else joined = joined & mSeparator & text
    Next
    tabSepResult = joined
End Property

Friend Sub Prepare(ByRef texts As Variant, ByRef names As Variant, ByVal separator As String)
    mTexts = texts
    mNames = names
    mSeparator = separator
End Sub

Private Function PlaceOf(ByVal fieldName As String, ByVal comparison As Long) As Long
    Dim place As Long
    For place = 0 To UBound(mNames)
        If StrComp(mNames(place), fieldName, comparison) = 0 Then Exit For
    Next
    If place > UBound(mNames) Then PlaceOf = -1 Else PlaceOf = place
End Function

Private Function FieldAt(ByVal place As Long) As TransformedField
    Dim found As TransformedField
    Set found = New TransformedField
    found.Prepare mNames(place), mTexts(place) & "", IsEmpty(mTexts(place))
    Set FieldAt = found
End Function
