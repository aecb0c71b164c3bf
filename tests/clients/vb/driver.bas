' The driver of ../README.md, for both hosts. SCRIPT names its file.
Option Explicit

Private mServer As TransformServer
Private mJob As Job
Private mInput As Collection
Private mJobId As Long
Private mResults As TransformedRecords
Private mReview As LensworkReview
' By their numbers.
Private mRows As Variant
Private mMessage As String
' Each value of the answer, with Between() before it.
Private mAnswer As String

Public Sub Main()
    Dim lines As Variant, words As Variant, expected As String, scenario As String, i As Long, j As Long
    lines = LinesOf(FromEnvironment("SCRIPT"))
    For i = 0 To UBound(lines) - 2 Step 2
        ' The array that Split gives cannot hold a Null.
        words = Split(lines(i), vbTab)
        words = LwSlice(words, 0, UBound(words) + 1)
        If words(0) = "scenario" Then scenario = words(1)
        For j = 0 To UBound(words)
            If words(j) = "<null>" Then words(j) = Null Else words(j) = Unescaped(words(j))
        Next
        expected = Unescaped(Replace(vbTab & lines(i + 1), vbTab, Between()))
        If lines(i + 1) = "<none>" Then expected = ""
        mAnswer = ""
        Perform words
        Expect scenario & ": " & lines(i), mAnswer, expected
    Next
    SayTally
End Sub

Private Sub Perform(ByRef words As Variant)
    Dim part As Variant, fields As Collection, i As Long
    Select Case words(0)
        Case "scenario"
            Set mInput = New Collection
            Set mResults = Nothing
            mJobId = 0
        Case "server"
            Set mServer = ServerAt(words(1))
            mServer.Token = words(2)
            mServer.Timeout = CLng(words(4))
            Set mJob = New Job
            mJob.DataServer = mServer
        Case "set"
            If words(1) = "separator" Then mJob.separatorChar = words(2)
            If words(1) = "filter_data" Then mJob.filterData = (words(2) = "true")
            If words(1) = "email" Then mJob.Email = words(2)
            If words(1) = "ftp" Then mJob.ftp = words(2)
            If words(1) = "plan_time" Then mJob.planTime = words(2)
        Case "trace"
            mServer.traceParent = words(1)
        Case "param"
            mJob.setParam words(1), words(2)
        Case "line"
            mInput.Add words(1)
        Case "record"
            Set fields = New Collection
            For i = 1 To UBound(words)
                fields.Add words(i)
            Next
            mInput.Add fields
        Case "lines_numbered"
            For i = 1 To CLng(words(1))
                mInput.Add i & vbTab & words(2)
            Next
        Case "start"
            Started mJob.Start(words(1), words(2), words(3), mInput, words(4))
        Case "start_arr"
            Started mJob.StartArr(words(1), words(2), words(3), mInput, words(4))
        Case "start_db"
            Started mJob.startDb(words(1), words(2), words(3), LwSlice(words, 5, UBound(words) - 4), words(4))
        Case "job_id"
            Answer mJobId
        Case "use_id"
            mJobId = CLng(words(1))
        Case "results"
            Keep mJob.getResultData(mJobId, words(1) = "true")
        Case "step_results"
            Keep mJob.getResultStepData(mJobId, words(1), words(2) = "true")
        Case "poll_results"
            Do
                LwPause 0.2
                mAnswer = ""
                Keep mJob.getResultData(mJobId, False)
            Loop While mResults.errorCode = mJob.JOB_NOT_COMPLETED
        Case "records"
            For Each part In mResults.Items
                Answer part.tabSepResult
            Next
        Case "fields"
            AnswerFields mResults.RecordAt(CLng(words(1)))
        Case "names"
            For Each part In mResults.RecordAt(CLng(words(1))).Items
                Answer part.Name
            Next
        Case "item"
            AnswerItem words(1)
        Case "check_numbered"
            CheckNumbered words(1)
        Case "steps"
            For Each part In mJob.steps
                Answer part.Name & ":" & LwBooleanText(part.isOutputStep) & ":" & LwBooleanText(part.isCompleted)
            Next
        Case "results_of_steps"
            For Each part In mJob.steps
                If part.isOutputStep And part.isCompleted Then
                    Answer part.Name & ":" & part.getResults(mServer, True).Count()
                End If
            Next
        Case "get_job", "wait_done"
            Do
                Set mJob = mServer.getJob(mJobId)
                If HasFailed(mJob) Or words(0) = "get_job" Then Exit Do
                If mJob.IsDone Then Exit Do
                LwPause 0.1
            Loop
        Case "job_state"
            Answer LwBooleanText(mJob.IsDone)
            Answer LwBooleanText(mJob.isResultsRetrieved)
        Case "cancel"
            mJob.Cancel mJobId
            If HasFailed(mJob) Then Exit Sub
        Case "retry"
            mJob.Retry mJobId
            If HasFailed(mJob) Then Exit Sub
        Case "delete"
            mJob.Delete mJobId
            If HasFailed(mJob) Then Exit Sub
        Case "get_variable"
            AnswerVariable mServer.getVariable(words(1), LwSlice(words, 2, UBound(words) - 1))
        Case "set_variable"
            AnswerVariable mServer.setVariable(words(1), LwSlice(words, 3, UBound(words) - 2), words(2))
        Case "reset_variable"
            AnswerVariable mServer.resetVariable(words(1), LwSlice(words, 2, UBound(words) - 1))
        Case "dsas"
            AnswerDsas mServer.getProcessMaps()
        Case "dsa"
            AnswerDsa mServer.getProcessMap(words(1))
        Case "ping"
            Answer LwBooleanText(mServer.ping())
        Case "message_has"
            Answer LwBooleanText(InStr(mMessage, words(1)) > 0)
        Case "wait_idle"
            Do While mJob.State = "Queued" Or mJob.State = "Running"
                LwPause 0.05
            Loop
            Answer Spelt(mJob.State)
        Case "step_states"
            For Each part In mJob.steps
                Answer part.Name & ":" & Spelt(part.State)
            Next
        Case "deliveries"
            For Each part In mJob.deliveries
                Answer part.stepName & ":" & Spelt(part.State) & ":" & Listed(part.recipients) & ":" & part.ftp
                mMessage = part.failureMsg
            Next
        Case "delivery_tries"
            For Each part In mJob.deliveries
                Answer Listed(part.fileNames)
                Answer part.attempts
                Answer part.failureMsg
                Exit For
            Next
        Case "row_values", "row_original", "row_field", "row_decision", "approve", "reject", "undo", "edit"
            PerformOnRow mRows(CLng(words(1))), words
        Case Else
            PerformOnReview words
    End Select
End Sub

Private Sub PerformOnReview(ByRef words As Variant)
    Dim part As Variant, found As LensworkList, other As LensworkReview, row As LensworkReviewRow
    Select Case words(0)
        Case "reviews"
            Set found = mServer.getReviews(100, words(1) = "all")
            If HasFailed(found) Then Exit Sub
            For Each part In found.Items
                Answer part.dsaName & ":" & part.stepName & ":" & Spelt(part.State)
            Next
        Case "review"
            Set mReview = mServer.getReview(mJobId, words(1))
            If HasFailed(mReview) Then Exit Sub
            mReview.reviewer = words(2)
            mRows = LwNewArray(mReview.rowCount + 1)
            Answer mReview.stepName
            Answer mReview.instructions
            Answer Listed(mReview.editableFields)
        Case "review_state"
            Answer Spelt(mReview.State)
            Answer mReview.rowCount
            Answer mReview.approvedCount
            Answer mReview.rejectedCount
        Case "rows"
            Set found = mReview.getRows(words(1) = "undecided")
            If HasFailed(found) Then Exit Sub
            For Each row In found.Items
                Set mRows(row.rowNumber) = row
                Answer row.rowNumber
            Next
        Case "read_row"
            Set row = mReview.getRow(CLng(words(1)))
            If Not HasFailed(row) Then Set mRows(row.rowNumber) = row
        Case "reject_as"
            Set other = mServer.getReview(mJobId, "")
            other.reviewer = words(1)
            Set row = other.getRow(CLng(words(2)))
            row.Reject words(3)
            If HasFailed(row) Then Exit Sub
        Case "rest"
            If words(1) = "approved" Then mReview.approveRest words(2)
            If words(1) = "rejected" Then mReview.rejectRest words(2)
            If HasFailed(mReview) Then Exit Sub
        Case "history"
            Set found = mReview.getHistory()
            If HasFailed(found) Then Exit Sub
            For Each part In found.Items
                AnswerDecision part
            Next
        Case Else
            Answer "an unknown command"
    End Select
End Sub

Private Sub PerformOnRow(ByVal row As LensworkReviewRow, ByRef words As Variant)
    Select Case words(0)
        Case "row_values"
            AnswerFields row.record
        Case "row_original"
            AnswerFields row.original
        Case "row_field"
            Answer row.Item(words(2)).Value
        Case "row_decision"
            Answer Spelt(row.verdict)
            Answer row.reviewer
            Answer row.note
            Answer row.revision
        Case Else
            If words(0) = "approve" Then row.Approve words(2)
            If words(0) = "reject" Then row.Reject words(2)
            If words(0) = "undo" Then row.Undo words(2)
            If words(0) = "edit" Then row.Edit LwSlice(words, 3, UBound(words) - 2), words(2)
            If HasFailed(row) Then Exit Sub
    End Select
End Sub

Private Sub AnswerFields(ByVal fields As TransformedRecord)
    Dim part As TransformedField
    For Each part In fields.Items
        Answer TextOfField(part)
    Next
End Sub

Private Function TextOfField(ByVal part As TransformedField) As String
    TextOfField = part.Value
    If part.IsNull Then TextOfField = "<null>" & part.Value
End Function

Private Sub AnswerDecision(ByVal made As LensworkDecision)
    Dim part As TransformedField, changes As String
    For Each part In made.edits
        changes = changes & "," & part.Name & "=" & TextOfField(part)
    Next
    Answer made.revision & ":" & Spelt(made.verdict) & ":" & made.reviewer & ":" & made.note & ":" & _
        Listed(made.rowRanges) & ":" & Mid(changes, 2)
End Sub

' "WaitingForReview" is "waiting_for_review".
Private Function Spelt(ByVal word As String) As String
    Dim code As Long
    For code = 65 To 90
        word = Replace(word, Chr(code), "_" & Chr(code + 32), 1, -1, vbBinaryCompare)
    Next
    Spelt = Mid(word, 2)
End Function

Private Function Between() As String
    Between = " <|> "
End Function

Private Sub Answer(ByVal text As String)
    mAnswer = mAnswer & Between() & text
End Sub

Private Function HasFailed(ByVal outcome As Object) As Boolean
    HasFailed = outcome.IsError
    If Not outcome.IsError Then Exit Function
    Answer "error"
    Answer outcome.errorCode
    mMessage = outcome.errorMsg
End Function

Private Sub Started(ByVal jobId As Long)
    Set mInput = New Collection
    mJobId = jobId
    If Not HasFailed(mJob) Then Answer "started"
End Sub

Private Sub Keep(ByVal results As TransformedRecords)
    Set mResults = results
    If Not HasFailed(results) Then Answer results.Count()
End Sub

Private Sub AnswerItem(ByVal id As String)
    Dim found As TransformedRecord, errorNumber As Long
    On Error Resume Next
    Set found = mResults.Item(id)
    errorNumber = Err.Number
    On Error GoTo 0
    If errorNumber = 5 Then
        Answer "missing"
    Else
        Answer found.tabSepResult
    End If
End Sub

Private Sub CheckNumbered(ByVal text As String)
    Dim placed As TransformedRecord, number As Long, matches As Long
    For Each placed In mResults.Items
        number = number + 1
        If StrComp(placed.tabSepResult, number & vbTab & text, vbBinaryCompare) = 0 Then
            If mResults.Item(number) Is placed Then matches = matches + 1
        End If
    Next
    Answer matches
End Sub

Private Sub AnswerVariable(ByVal found As LensworkVariable)
    If HasFailed(found) Then Exit Sub
    Answer found.Value
    Answer LwBooleanText(found.isDefault)
End Sub

Private Sub AnswerDsas(ByVal dsas As LensworkList)
    Dim dsa As ProcessMap
    If HasFailed(dsas) Then Exit Sub
    For Each dsa In dsas.Items
        Answer dsa.Name
    Next
End Sub

Private Sub AnswerDsa(ByVal dsa As ProcessMap)
    Dim part As JobStep, fields As String, outputs As String
    If HasFailed(dsa) Then Exit Sub
    For Each part In dsa.inputSteps
        fields = Listed(part.fieldNames)
    Next
    For Each part In dsa.outputSteps
        outputs = outputs & "," & part.Name
    Next
    Answer dsa.Name
    Answer dsa.Description
    Answer fields
    Answer Mid(outputs, 2)
    Answer Listed(dsa.dbConnections)
End Sub
