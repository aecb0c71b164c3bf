VERSION 1.0 CLASS
BEGIN
  MultiUse = -1  'True
END
Attribute VB_Name = "LensworkVariable"
Attribute VB_GlobalNameSpace = False
Attribute VB_Creatable = False
Attribute VB_PredeclaredId = False
Attribute VB_Exposed = False
' One value of a lasting variable, or why it could not be read or changed.
Option Explicit

Private mOutcome As LensworkReply
Private mVariable As Variant

Public Property Get IsError() As Boolean
    IsError = (mOutcome.Code <> 0)
End Property

Public Property Get errorCode() As Long
    errorCode = mOutcome.Code
End Property

Public Property Get errorMsg() As String
    errorMsg = mOutcome.Message
End Property

' Always text, and "" for NULL.
Public Property Get Value() As String
    Value = LwVariable_Value(mVariable)
End Property

Public Property Get isDefault() As Boolean
    isDefault = LwVariable_IsDefault(mVariable)
End Property

Friend Sub Prepare(ByVal outcome As LensworkReply, ByRef variableMessage As Variant)
    Set mOutcome = outcome
    mVariable = variableMessage
End Sub
