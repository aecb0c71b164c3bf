VERSION 1.0 CLASS
BEGIN
  MultiUse = -1  'True
END
Attribute VB_Name = "LensworkDelivery"
Attribute VB_GlobalNameSpace = False
Attribute VB_Creatable = False
Attribute VB_PredeclaredId = False
Attribute VB_Exposed = False
' A mail or an upload of files, as it was when the job's deliveries were read.
Option Explicit

Private mDelivery As Variant

' "" for the job's own Email or ftp, which sends all outputs.
Public Property Get stepName() As String
    stepName = LwDelivery_Step(mDelivery)
End Property

' Pending, Delivered, Failed or Skipped.
Public Property Get State() As String
    State = LwEnumWord(LwDelivery_State(mDelivery), "DELIVERY_STATE_")
End Property

' Of String, if it is a mail.
Public Property Get recipients() As Collection
    Set recipients = LwCollectionOf(LwDelivery_Email(mDelivery))
End Property

' The place's name, if it is an upload.
Public Property Get ftp() As String
    ftp = LwDelivery_Ftp(mDelivery)
End Property

' Of String, once it has been tried.
Public Property Get fileNames() As Collection
    Set fileNames = LwCollectionOf(LwDelivery_Files(mDelivery))
End Property

Public Property Get attempts() As Long
    attempts = LwDelivery_Attempts(mDelivery)
End Property

' Why the last try failed.
Public Property Get failureMsg() As String
    failureMsg = LwDelivery_Error(mDelivery)
End Property

' Whether a try was cut off when it may have succeeded.
Public Property Get mayBeRepeated() As Boolean
    mayBeRepeated = LwDelivery_MayBeRepeated(mDelivery)
End Property

Friend Sub Prepare(ByRef deliveryMessage As Variant)
    mDelivery = deliveryMessage
End Sub
