VERSION 1.0 CLASS
BEGIN
  MultiUse = -1  'True
END
Attribute VB_Name = "LensworkDecision"
Attribute VB_GlobalNameSpace = False
Attribute VB_Creatable = False
Attribute VB_PredeclaredId = False
Attribute VB_Exposed = False
' What someone has decided about some rows of a review, even if it was changed later.
Option Explicit

Private mDecision As Variant

Public Property Get revision() As Long
    revision = CLng(LwDecision_Revision(mDecision))
End Property

' Approved or Rejected, or Undecided if it takes an earlier one back.
Public Property Get verdict() As String
    verdict = LwEnumWord(LwDecision_Verdict(mDecision), "VERDICT_")
End Property

' "" if the deadline has decided.
Public Property Get reviewer() As String
    reviewer = LwDecision_Reviewer(mDecision)
End Property

Public Property Get note() As String
    note = LwDecision_Note(mDecision)
End Property

' As in 2027-01-31T06:00:00Z.
Public Property Get decisionTime() As String
    decisionTime = LwDecision_Time(mDecision)
End Property

' Of String: the first and the last number of each run of rows, as in "3-7" or "9-9".
Public Property Get rowRanges() As Collection
    Dim found As Collection, runs As Variant, i As Long
    Set found = New Collection
    runs = LwDecision_Rows(mDecision)
    For i = 0 To UBound(runs)
        found.Add CLng(LwRowRange_First(runs(i))) & "-" & CLng(LwRowRange_Last(runs(i)))
    Next
    Set rowRanges = found
End Property

' Of TransformedField.
Public Property Get edits() As Collection
    Dim found As Collection, messages As Variant, made As TransformedField, i As Long
    Set found = New Collection
    messages = LwDecision_Edits(mDecision)
    For i = 0 To UBound(messages)
        Set made = New TransformedField
        made.Prepare LwEdit_Field(messages(i)), LwEdit_Value(messages(i)), Not LwEdit_HasValue(messages(i))
        found.Add made
    Next
    Set edits = found
End Property

Friend Sub Prepare(ByRef decisionMessage As Variant)
    mDecision = decisionMessage
End Sub
