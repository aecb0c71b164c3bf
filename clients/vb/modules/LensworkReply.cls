VERSION 1.0 CLASS
BEGIN
  MultiUse = -1  'True
END
Attribute VB_Name = "LensworkReply"
Attribute VB_GlobalNameSpace = False
Attribute VB_Creatable = False
Attribute VB_PredeclaredId = False
Attribute VB_Exposed = False
' Internal: how a call went. A new one stands for success.
Option Explicit

Public Code As Long
Public Message As String
' The seconds for which an overloaded server wants to be left alone.
Public RetryAfter As Double
' The server's answer, parsed.
Public Body As Variant

Private Sub Class_Initialize()
    Code = 0
    Message = ""
    RetryAfter = 0
    Body = Array()
End Sub
