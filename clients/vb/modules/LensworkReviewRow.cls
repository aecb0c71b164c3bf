VERSION 1.0 CLASS
BEGIN
  MultiUse = -1  'True
END
Attribute VB_Name = "LensworkReviewRow"
Attribute VB_GlobalNameSpace = False
Attribute VB_Creatable = False
Attribute VB_PredeclaredId = False
Attribute VB_Exposed = False
' One row of a review, as it was read or as this object has decided it.
'
' No failure is raised: after a decision, look at IsError. It is REVIEW_CONFLICT if there has been another since.
Option Explicit

Private mReview As LensworkReview
Private mOutcome As LensworkReply
Private mNames As Variant
Private mRow As Variant
Private mVerdict As String
Private mReviewer As String
Private mNote As String
Private mRevision As Long

Public Property Get IsError() As Boolean
    IsError = (mOutcome.Code <> 0)
End Property

Public Property Get errorCode() As Long
    errorCode = mOutcome.Code
End Property

Public Property Get errorMsg() As String
    errorMsg = mOutcome.Message
End Property

' From 1.
Public Property Get rowNumber() As Long
    rowNumber = CLng(LwReviewRow_Row(mRow))
End Property

' The field of that name, or at that position from 1, with any edit. Raises error 5 if there is none.
Public Function Item(ByVal nameOrPosition As Variant) As TransformedField
Attribute Item.VB_UserMemId = 0
    Dim edited As TransformedRecord
    Set edited = RecordOf(LwReviewRow_Record(mRow))
    Set Item = edited.Item(nameOrPosition)
End Function

' The row with its edits.
Public Property Get record() As TransformedRecord
    Set record = RecordOf(LwReviewRow_Record(mRow))
End Property

' The row as it came.
Public Property Get original() As TransformedRecord
    Dim unedited As Variant
    unedited = LwReviewRow_Original(mRow)
    If UBound(unedited) < 0 Then unedited = LwReviewRow_Record(mRow)
    Set original = RecordOf(unedited)
End Property

' Undecided, Approved or Rejected.
Public Property Get verdict() As String
    verdict = LwEnumWord(mVerdict, "VERDICT_")
End Property

' Who decided last; "" if nobody has, or the deadline.
Public Property Get reviewer() As String
    reviewer = mReviewer
End Property

Public Property Get note() As String
    note = mNote
End Property

' Of the last decision that this object has seen, or 0.
Public Property Get revision() As Long
    revision = mRevision
End Property

Public Sub Approve(ByVal newNote As String)
    Decide LW_VERDICT_APPROVED, "", newNote
End Sub

Public Sub Reject(ByVal newNote As String)
    Decide LW_VERDICT_REJECTED, "", newNote
End Sub

' Changes some fields, in addition to earlier edits, and approves the row. changes is as in Array("qty", 7).
Public Sub Edit(ByRef changes As Variant, ByVal newNote As String)
    Dim json As String, problem As String
    problem = LwEncodeEdits(changes, json)
    If Len(problem) > 0 Then
        Set mOutcome = LwFailure(LENSWORK_INVALID_INPUT, problem)
    Else
        Decide LW_VERDICT_APPROVED, json, newNote
    End If
End Sub

' Takes back the row's decision and its edits.
Public Sub Undo(ByVal newNote As String)
    Decide LW_VERDICT_UNDECIDED, "", newNote
End Sub

Friend Sub Prepare(ByVal owner As LensworkReview, ByVal outcome As LensworkReply, ByRef names As Variant, _
        ByRef rowMessage As Variant)
    Set mReview = owner
    Set mOutcome = outcome
    mNames = names
    Take rowMessage
End Sub

Private Sub Take(ByRef rowMessage As Variant)
    Dim last As Variant
    mRow = rowMessage
    last = LwReviewRow_Decision(rowMessage)
    If UBound(last) < 0 Then mVerdict = LW_VERDICT_UNDECIDED Else mVerdict = LwDecision_Verdict(last)
    mReviewer = LwDecision_Reviewer(last)
    mNote = LwDecision_Note(last)
    mRevision = CLng(LwDecision_Revision(last))
End Sub

Private Sub Decide(ByVal newVerdict As String, ByVal editsJson As String, ByVal newNote As String)
    Dim decisions As String, revisions As Variant, readBack As Variant
    ' A row that could not be read goes on saying why.
    If rowNumber = 0 Then Exit Sub
    decisions = "[" & LwNewRowDecision(rowNumber, newVerdict, editsJson, mRevision) & "]"
    Set mOutcome = mReview.Decide(decisions, "", newNote)
    If mOutcome.Code <> 0 Then Exit Sub
    revisions = LwDecideRowsResponse_Revisions(mOutcome.Body)
    mRevision = CLng(revisions(0))
    mVerdict = newVerdict
    mReviewer = mReview.reviewer
    mNote = newNote

    ' Only the server knows a token's name, and how it spells an edited value.
    If mReview.ReadRow(rowNumber, readBack).Code <> 0 Then Exit Sub
    ' To take on a later revision would let this row overwrite a decision that its caller never saw.
    If LwDecision_Revision(LwReviewRow_Decision(readBack)) = mRevision Then Take readBack
End Sub

Private Function RecordOf(ByRef recordMessage As Variant) As TransformedRecord
    Dim made As TransformedRecord
    Set made = New TransformedRecord
    made.Prepare LwTextsOf(recordMessage), mNames, vbTab
    Set RecordOf = made
End Function
