VERSION 1.0 CLASS
BEGIN
  MultiUse = -1  'True
END
Attribute VB_Name = "Collection"
Attribute VB_GlobalNameSpace = False
Attribute VB_Creatable = False
Attribute VB_PredeclaredId = False
Attribute VB_Exposed = False
' As much of VB's Collection as input needs, since VBScript has none. For Each walks its Items.
Option Explicit

Private mValues As Variant
Private mCount As Long

Private Sub Class_Initialize()
    ReDim mValues(3)
    mCount = 0
End Sub

Public Sub Add(ByVal element As Variant)
    If mCount > UBound(mValues) Then
        ReDim Preserve mValues(2 * mCount)
    End If
    If IsObject(element) Then Set mValues(mCount) = element Else mValues(mCount) = element
    mCount = mCount + 1
End Sub

Public Function Count() As Long
    Count = mCount
End Function

' position counts from 1.
Public Function Item(ByVal position As Long) As Variant
Attribute Item.VB_UserMemId = 0
    If position < 1 Or position > mCount Then Err.Raise 9
    If IsObject(mValues(position - 1)) Then Set Item = mValues(position - 1) Else Item = mValues(position - 1)
End Function

Public Function Items() As Variant
    Dim values As Variant
    values = Array()
    If mCount > 0 Then
        values = mValues
        ReDim Preserve values(mCount - 1)
    End If
    Items = values
End Function
