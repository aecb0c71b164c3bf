' Arrays with more places than were filled. The DSA one has one field, and two has two.
Option Explicit

Private mJob As Job

Public Sub Main()
    Set mJob = PlainJob()
    mJob.separatorChar = "|"
    OfLines
    OfRecords
#If VBScript Then
#Else
    OfTypedArrays
#End If
    SayTally
End Sub

Private Sub OfLines()
    Dim lines(3), added As Collection
    Expect "nothing set", Outcome(mJob.StartArr("", "", "one", lines, "")), ""
    lines(0) = "a|1"
    lines(1) = "b|2"
    lines(2) = "c|3"
    Expect "three of four", Outcome(mJob.StartArr("", "", "two", lines, "")), "[a|1][b|2][c|3]"
    Expect "the caller's array", UBound(lines), 3
    Expect "a given text", Outcome(mJob.StartArr("", "", "one", Array("a", "", Empty, Empty), "")), "[a][]"
    Expect "a gap", Outcome(mJob.StartArr("", "", "one", Array(Empty, "a", Empty), "")), "[][a]"
    Expect "a short line", Right(Outcome(mJob.StartArr("", "", "two", Array("a|1", ""), "")), 23), _
        "1 field where 2 are due"
    Set added = New Collection
    added.Add "a"
    added.Add Empty
    Expect "a Collection", Outcome(mJob.StartArr("", "", "one", added, "")), "[a][]"
End Sub

Private Sub OfRecords()
    Dim records(3), table(3, 1)
    records(0) = Array("a", 1)
    records(1) = Array(Empty, Empty)
    Expect "records", Outcome(mJob.Start("", "", "two", records, "")), "[a|1][|]"
    Expect "an unset table", Outcome(mJob.Start("", "", "two", table, "")), ""
    table(0, 0) = "a"
    table(2, 1) = ""
    Expect "a table", Outcome(mJob.Start("", "", "two", table, "")), "[a|][|][|]"
    table(3, 0) = Null
    Expect "Null is given", Outcome(mJob.Start("", "", "two", table, "")), "[a|][|][|][|]"
End Sub

#If VBScript Then
#Else
Private Sub OfTypedArrays()
    Dim lines(1 To 3) As String, records(2) As New Collection, objects(2) As Object
    Expect "no String set", Outcome(mJob.StartArr("", "", "two", lines, "")), ""
    lines(1) = "a|1"
    Expect "Strings", Outcome(mJob.StartArr("", "", "two", lines, "")), "[a|1]"
    lines(1) = "a"
    Expect "Strings for one field", Outcome(mJob.StartArr("", "", "one", lines, "")), "[a][][]"
    Expect "Strings for no DSA", mJob.StartArr("", "", "three", lines, "") & " " & mJob.errorCode, _
        "0 " & LENSWORK_DSA_NOT_FOUND
    records(0).Add "a"
    Expect "Collections", Outcome(mJob.Start("", "", "one", records, "")), "[a]"
    Set objects(0) = records(0)
    Expect "Nothing", Outcome(mJob.Start("", "", "one", objects, "")), "[a]"
End Sub
#End If

Private Function Outcome(ByVal jobId As Long) As String
    Dim results As TransformedRecords, result As TransformedRecord, joined As String
    Outcome = mJob.errorMsg
    If mJob.IsError Then Exit Function
    Set results = mJob.getResultData(jobId, True)
    For Each result In results.Items
        joined = joined & "[" & result.tabSepResult & "]"
    Next
    Outcome = joined & results.errorMsg
End Function
