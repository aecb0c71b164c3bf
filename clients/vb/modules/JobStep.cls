VERSION 1.0 CLASS
BEGIN
  MultiUse = -1  'True
END
Attribute VB_Name = "JobStep"
Attribute VB_GlobalNameSpace = False
Attribute VB_Creatable = False
Attribute VB_PredeclaredId = False
Attribute VB_Exposed = False
' A step of a job, as it was when the job's steps were read, or of a DSA in the catalogue.
Option Explicit

' The Job that gave this step, for its readAgain. It may since have started another job.
Private mOwner As Job
Private mJobId As Long
Private mStep As Variant
Private mName As String
Private mIsOutput As Boolean
Private mFieldNames As Variant

Public Property Get Name() As String
    Name = mName
End Property

Public Property Get isOutputStep() As Boolean
    isOutputStep = mIsOutput
End Property

Public Property Get isCompleted() As Boolean
    isCompleted = (LwJobStep_State(mStep) = LW_STEP_STATE_COMPLETED)
End Property

' Pending, Running, Waiting, Completed, Failed, Cancelled or Skipped; "" in the catalogue.
Public Property Get State() As String
    State = LwEnumWord(LwJobStep_State(mStep), "STEP_STATE_")
End Property

Public Property Get rowsIn() As Double
    rowsIn = LwJobStep_RowsIn(mStep)
End Property

Public Property Get rowsOut() As Double
    rowsOut = LwJobStep_RowsOut(mStep)
End Property

Public Property Get rowsRejected() As Double
    rowsRejected = LwJobStep_RowsRejected(mStep)
End Property

' Only in the catalogue.
Public Property Get fieldNames() As Collection
    Set fieldNames = LwCollectionOf(mFieldNames)
End Property

Public Function getResults(ByVal server As TransformServer, ByVal WaitForResults As Boolean) As TransformedRecords
    Dim results As TransformedRecords
    If mJobId = 0 Then
        Set results = New TransformedRecords
        results.Fail LENSWORK_JOB_NOT_FOUND, "the step " & mName & " is from the catalogue; take it from a job's steps"
    Else
        Set results = LwReadResults(server, mJobId, mName, WaitForResults, mOwner.readAgain, LwUniqueId())
    End If
    Set getResults = results
End Function

Friend Sub PrepareForJob(ByVal owner As Job, ByRef stepMessage As Variant)
    PrepareForCatalogue LwJobStep_Name(stepMessage), LwJobStep_IsOutput(stepMessage), Array()
    Set mOwner = owner
    mJobId = owner.Id
    mStep = stepMessage
End Sub

Friend Sub PrepareForCatalogue(ByVal stepName As String, ByVal isOutput As Boolean, ByRef fields As Variant)
    mJobId = 0
    mStep = Array()
    mName = stepName
    mIsOutput = isOutput
    mFieldNames = LwFieldNames(fields)
End Sub
