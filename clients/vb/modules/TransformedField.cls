VERSION 1.0 CLASS
BEGIN
  MultiUse = -1  'True
END
Attribute VB_Name = "TransformedField"
Attribute VB_GlobalNameSpace = False
Attribute VB_Creatable = False
Attribute VB_PredeclaredId = False
Attribute VB_Exposed = False
' One field of a result, as text.
Option Explicit

Private mName As String
Private mValue As String
Private mIsNull As Boolean

Public Property Get Name() As String
    Name = mName
End Property

' "" for NULL.
Public Property Get Value() As String
Attribute Value.VB_UserMemId = 0
    Value = mValue
End Property

Public Property Get IsNull() As Boolean
    IsNull = mIsNull
End Property

Friend Sub Prepare(ByVal fieldName As String, ByVal text As String, ByVal hasNoValue As Boolean)
    mName = fieldName
    mValue = text
    mIsNull = hasNoValue
End Sub
