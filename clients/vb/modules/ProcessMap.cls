VERSION 1.0 CLASS
BEGIN
  MultiUse = -1  'True
END
Attribute VB_Name = "ProcessMap"
Attribute VB_GlobalNameSpace = False
Attribute VB_Creatable = False
Attribute VB_PredeclaredId = False
Attribute VB_Exposed = False
' A DSA in the server's catalogue, or why it could not be read.
Option Explicit

Private mOutcome As LensworkReply
Private mDsa As Variant

Public Property Get IsError() As Boolean
    IsError = (mOutcome.Code <> 0)
End Property

Public Property Get errorCode() As Long
    errorCode = mOutcome.Code
End Property

Public Property Get errorMsg() As String
    errorMsg = mOutcome.Message
End Property

Public Property Get Name() As String
    Name = LwDsa_Name(mDsa)
End Property

Public Property Get Description() As String
    Description = LwDsa_Description(mDsa)
End Property

' Of JobStep: one, named input, unless the DSA has no input.
Public Property Get inputSteps() As Collection
    Dim found As Collection, kind As String
    Set found = New Collection
    kind = LwDsa_InputKind(mDsa)
    If kind = LW_INPUT_KIND_ROWS Or kind = LW_INPUT_KIND_QUERY Then
        found.Add NewStep("input", False, LwDsa_InputFields(mDsa))
    End If
    Set inputSteps = found
End Property

' Of JobStep.
Public Property Get outputSteps() As Collection
    Dim found As Collection, outputs As Variant, i As Long
    Set found = New Collection
    outputs = LwDsa_Outputs(mDsa)
    For i = 0 To UBound(outputs)
        found.Add NewStep(LwOutput_Name(outputs(i)), True, LwOutput_Fields(outputs(i)))
    Next
    Set outputSteps = found
End Property

Public Property Get dbConnections() As Collection
    Set dbConnections = LwCollectionOf(LwDsa_Connections(mDsa))
End Property

' The names that Job.setParam takes.
Public Property Get paramNames() As Collection
    Dim found As Collection, params As Variant, i As Long
    Set found = New Collection
    params = LwDsa_Params(mDsa)
    For i = 0 To UBound(params)
        found.Add LwParam_Name(params(i))
    Next
    Set paramNames = found
End Property

' How many values Job.startDb needs.
Public Property Get queryParamCount() As Long
    queryParamCount = LwDsa_QueryParamCount(mDsa)
End Property

Friend Sub Prepare(ByVal outcome As LensworkReply, ByRef dsa As Variant)
    Set mOutcome = outcome
    mDsa = dsa
End Sub

Private Function NewStep(ByVal stepName As String, ByVal isOutput As Boolean, ByRef fields As Variant) As JobStep
    Dim made As JobStep
    Set made = New JobStep
    made.PrepareForCatalogue stepName, isOutput, fields
    Set NewStep = made
End Function
