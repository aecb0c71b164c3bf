VERSION 1.0 CLASS
BEGIN
  MultiUse = -1  'True
END
Attribute VB_Name = "LensworkList"
Attribute VB_GlobalNameSpace = False
Attribute VB_Creatable = False
Attribute VB_PredeclaredId = False
Attribute VB_Exposed = False
' DSAs, jobs, reviews and the like, or why they could not be read. After an error there are none, never a part.
Option Explicit

Private mOutcome As LensworkReply
Private mItems As Collection

Public Property Get IsError() As Boolean
    IsError = (mOutcome.Code <> 0)
End Property

Public Property Get errorCode() As Long
    errorCode = mOutcome.Code
End Property

Public Property Get errorMsg() As String
    errorMsg = mOutcome.Message
End Property

Public Function Count() As Long
    Count = LwCountOf(mItems)
End Function

Public Property Get Items() As Collection
    Set Items = mItems
End Property

Friend Sub Prepare(ByVal outcome As LensworkReply, ByVal found As Collection)
    Set mOutcome = outcome
    If outcome.Code = 0 Then Set mItems = found Else Set mItems = New Collection
End Sub
