VERSION 1.0 CLASS
BEGIN
  MultiUse = -1  'True
END
Attribute VB_Name = "LensworkReview"
Attribute VB_GlobalNameSpace = False
Attribute VB_Creatable = False
Attribute VB_PredeclaredId = False
Attribute VB_Exposed = False
' The rows that a review step holds for people. Its state and counts are as of its last read of rows, or decision.
'
' No failure is raised: after getReview, approveRest and rejectRest, look at IsError.
Option Explicit

' Who decides, on a server without tokens. A token's own name counts instead.
Public reviewer As String

Private mServer As TransformServer
Private mOutcome As LensworkReply
Private mReview As Variant

Public Property Get IsError() As Boolean
    IsError = (mOutcome.Code <> 0)
End Property

Public Property Get errorCode() As Long
    errorCode = mOutcome.Code
End Property

Public Property Get errorMsg() As String
    errorMsg = mOutcome.Message
End Property

Public Property Get jobId() As Long
    jobId = CLng(LwReview_JobId(mReview))
End Property

Public Property Get stepName() As String
    stepName = LwReview_Step(mReview)
End Property

Public Property Get dsaName() As String
    dsaName = LwReview_Dsa(mReview)
End Property

' Open, Closed, or Abandoned if its job ended before every row was decided.
Public Property Get State() As String
    State = LwEnumWord(LwReview_State(mReview), "REVIEW_STATE_")
End Property

Public Property Get instructions() As String
    instructions = LwReview_Instructions(mReview)
End Property

' Of String.
Public Property Get editableFields() As Collection
    Set editableFields = LwCollectionOf(LwReview_EditableFields(mReview))
End Property

Public Property Get rowCount() As Long
    rowCount = CLng(LwReview_RowCount(mReview))
End Property

Public Property Get approvedCount() As Long
    approvedCount = CLng(LwReview_ApprovedCount(mReview))
End Property

Public Property Get rejectedCount() As Long
    rejectedCount = CLng(LwReview_RejectedCount(mReview))
End Property

' As in 2027-01-31T06:00:00Z, or "" if there is none.
Public Property Get deadline() As String
    deadline = LwReview_Deadline(mReview)
End Property

' Of LensworkReviewRow.
Public Function getRows(ByVal onlyUndecided As Boolean) As LensworkList
    Dim reply As LensworkReply, found As Collection, rows As Variant, names As Variant
    Dim success As LensworkReply, wanted As String, pageToken As String, i As Long
    Set found = New Collection
    ' The page's own reply would keep the page in memory.
    Set success = New LensworkReply
    If onlyUndecided Then wanted = LW_VERDICT_UNDECIDED
    Do
        Set reply = ReadPage(0, pageToken, 0, wanted)
        names = LwFieldNames(LwListReviewRowsResponse_Schema(reply.Body))
        rows = LwListReviewRowsResponse_Rows(reply.Body)
        For i = 0 To UBound(rows)
            found.Add NewRow(success, names, rows(i))
        Next
        pageToken = LwListReviewRowsResponse_NextPageToken(reply.Body)
    Loop While Len(pageToken) > 0
    Set getRows = LwListOf(reply, found)
End Function

' The row with this number, from 1, as it is now.
Public Function getRow(ByVal rowNumber As Long) As LensworkReviewRow
    Dim reply As LensworkReply, rowMessage As Variant
    Set reply = ReadRow(CLng(rowNumber), rowMessage)
    Set getRow = NewRow(reply, LwFieldNames(LwListReviewRowsResponse_Schema(reply.Body)), rowMessage)
End Function

' Approves every row that is undecided. That closes the review, and its job goes on.
Public Sub approveRest(ByVal note As String)
    Set mOutcome = Decide("", LW_VERDICT_APPROVED, note)
End Sub

Public Sub rejectRest(ByVal note As String)
    Set mOutcome = Decide("", LW_VERDICT_REJECTED, note)
End Sub

' Of LensworkDecision, oldest first.
Public Function getHistory() As LensworkList
    Dim reply As LensworkReply, found As Collection, messages As Variant, made As LensworkDecision
    Dim pageToken As String, i As Long
    Set found = New Collection
    Do
        Set reply = Ask(LwListDecisionsRequest(jobId, stepName, 0, pageToken))
        messages = LwListDecisionsResponse_Decisions(reply.Body)
        For i = 0 To UBound(messages)
            Set made = New LensworkDecision
            made.Prepare messages(i)
            found.Add made
        Next
        pageToken = LwListDecisionsResponse_NextPageToken(reply.Body)
    Loop While Len(pageToken) > 0
    Set getHistory = LwListOf(reply, found)
End Function

Friend Sub Prepare(ByVal server As TransformServer, ByVal outcome As LensworkReply, ByRef reviewMessage As Variant)
    reviewer = ""
    Set mServer = server
    Set mOutcome = outcome
    mReview = reviewMessage
End Sub

Friend Function Decide(ByVal decisions As String, ByVal rest As String, ByVal note As String) As LensworkReply
    Dim reply As LensworkReply
    Set reply = Ask(LwDecideRowsRequest(jobId, stepName, decisions, rest, note, reviewer))
    If reply.Code = 0 Then mReview = LwDecideRowsResponse_Review(reply.Body)
    Set Decide = reply
End Function

Friend Function ReadRow(ByVal rowNumber As Long, ByRef rowMessage As Variant) As LensworkReply
    Dim reply As LensworkReply, rows As Variant
    If jobId > 0 And (rowNumber < 1 Or rowNumber > rowCount) Then
        Set reply = LwFailure(LENSWORK_INVALID_INPUT, _
            "there is no row " & rowNumber & "; the review's rows are 1 to " & rowCount)
    Else
        Set reply = ReadPage(1, "", rowNumber - 1, "")
    End If
    rows = LwListReviewRowsResponse_Rows(reply.Body)
    If UBound(rows) < 0 Then rowMessage = Array() Else rowMessage = rows(0)
    Set ReadRow = reply
End Function

Private Function ReadPage(ByVal pageSize As Long, ByVal pageToken As String, ByVal offset As Long, _
        ByVal wanted As String) As LensworkReply
    Dim reply As LensworkReply
    Set reply = Ask(LwListReviewRowsRequest(jobId, stepName, pageSize, pageToken, offset, wanted))
    If reply.Code = 0 Then mReview = LwListReviewRowsResponse_Review(reply.Body)
    Set ReadPage = reply
End Function

' A review that was not found goes on saying why.
Private Function Ask(ByRef request As Variant) As LensworkReply
    If jobId = 0 Then Set Ask = mOutcome Else Set Ask = LwCall(mServer, request)
End Function

Private Function NewRow(ByVal reply As LensworkReply, ByRef names As Variant, _
        ByRef rowMessage As Variant) As LensworkReviewRow
    Dim made As LensworkReviewRow
    Set made = New LensworkReviewRow
    made.Prepare Me, reply, names, rowMessage
    Set NewRow = made
End Function
