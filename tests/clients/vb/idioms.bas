' The idioms of the documented Job API, as a VBA program has them.
Option Explicit

Private g_TransformServer As TransformServer

Public Sub Main()
    Set g_TransformServer = ServerAt(FromEnvironment("URL"))
    Expect "collection input", FromCollection(), "A1;RES;Passives;A2;CAP;Passives;"
    Expect "polling", Polled(), "awake, after a pause"
    Expect "steps", OfEachStep(), "A|1 B|0 "
    Expect "query", FromQuery(), "p1" & vbTab & "p2" & vbTab & "p3"
    Expect "syncing", Synced(), "RES/Passives,-,CAP/Passives"
    SayTally
End Sub

Private Function FromCollection() As String
    Dim oJob As Job
    Set oJob = New Job
    oJob.DataServer = g_TransformServer
    oJob.filterData = False
    oJob.Email = ""
    oJob.ftp = ""

    Dim dataCollection As New Collection, fields As Collection, part As Variant
    For Each part In Array(Array("A1", "res"), Array("A2", "cap"))
        Set fields = New Collection
        fields.Add part(0)
        fields.Add part(1)
        dataCollection.Add fields
    Next
    Dim lJobId As Long, sPriority, sDescription, sProcessMap, sRuntimeLocale
    sPriority = "High"
    sProcessMap = "clean"
    lJobId = oJob.Start(sPriority, sDescription, _
                        sProcessMap, dataCollection, sRuntimeLocale)
    If oJob.IsError Then
        Call Say(oJob.errorMsg)
        Exit Function
    End If

    Dim TransformedRecords As TransformedRecords
    Set TransformedRecords = oJob.getResultData(lJobId, True)
    If TransformedRecords.IsError Then GoTo exception
    Dim TransformedRecord As TransformedRecord
    Dim sField As String
    For Each TransformedRecord In TransformedRecords.Items
        Dim TransformedField As TransformedField
        For Each TransformedField In TransformedRecord.Items
            sField = sField & TransformedField.Value & ";"
        Next
    Next
    FromCollection = sField
    Exit Function
exception:
    Say TransformedRecords.errorMsg
End Function

Private Function Polled() As String
    Dim oJob As New Job, TransformedRecords As TransformedRecords, iJobId As Integer, sNote As String
    Set oJob.DataServer = g_TransformServer
    iJobId = oJob.startDb("Low", "", "slow", Array(0.7), "en_US")
    Do
        Set TransformedRecords = oJob.getResultData(iJobId, False)
        If TransformedRecords.IsError Then
            If TransformedRecords.errorCode = oJob.JOB_NOT_COMPLETED Then
                Sleep (1 * 100)
                sNote = ", after a pause"
            Else
                GoTo exception
            End If
        End If
    Loop While TransformedRecords.errorCode = oJob.JOB_NOT_COMPLETED
    Polled = TransformedRecords.Item("awake").tabSepResult & sNote
exception:
End Function

Private Function OfEachStep() As String
    Dim TransformServer As TransformServer, oJob As Job, jobId, dataArray(1 To 2) As String, sAll As String
    Set TransformServer = New TransformServer
    TransformServer.Url = g_TransformServer.Url
    Set oJob = New Job
    oJob.DataServer = TransformServer
    oJob.separatorChar = "|"
    dataArray(1) = "A|1"
    dataArray(2) = "B|0"
    jobId = oJob.StartArr("Medium", "", "split", dataArray, "")

    Set oJob = g_TransformServer.getJob(jobId)
    If oJob.IsError Or oJob.isResultsRetrieved Then GoTo exception
    Do While Not oJob.IsDone
        Sleep (5 * 10)
        Set oJob = g_TransformServer.getJob(jobId)
        If oJob.IsError Then GoTo exception
    Loop

    Dim JobStep As JobStep
    Dim TransformedRecords As TransformedRecords
    Dim TransformedRecord As TransformedRecord
    For Each JobStep In oJob.steps
        If JobStep.isOutputStep Then
            If JobStep.isCompleted Then
                Set TransformedRecords = JobStep.getResults(TransformServer, True)
                If TransformedRecords.IsError Then GoTo exception
                For Each TransformedRecord In TransformedRecords.Items
                    sAll = sAll & TransformedRecord.tabSepResult & " "
                Next
            End If
        End If
    Next
    If oJob.isResultsRetrieved Then OfEachStep = sAll
exception:
End Function

Private Function FromQuery() As String
    Dim oJob As Job, lJobId As Long
    Dim arrQueryParameterList
    Set oJob = PlainJob()
    arrQueryParameterList = Split("p1|p2|p3", "|")
    lJobId = oJob.startDb("Medium", "", "query", arrQueryParameterList, "")
    FromQuery = oJob.getResultStepData(lJobId, "rows", True).Item("p1").tabSepResult
End Function

Private Function Synced() As String
    Dim oJob As Job, TransformedRecords As TransformedRecords, ids, updated, lRsCounter As Long
    Dim sID As String, iFieldCount As Integer, Count As Integer, sScsDesc As String, sScsCategory As String
    Set oJob = PlainJob()
    ids = Array(" a1", "a2", "a3 ")
    updated = Array("-", "-", "-")
    Set TransformedRecords = oJob.getResultData( _
        oJob.Start("Medium", "", "clean", Array(Array(ids(0), "res"), Array(ids(1), ""), Array(ids(2), "cap")), ""), True)

    For lRsCounter = 0 To 2
        Dim TransformedRecord As TransformedRecord
        sID = UCase(Trim(ids(lRsCounter)))
        On Error Resume Next
        Set TransformedRecord = TransformedRecords.Item(sID)
        If Err Or (TransformedRecord Is Nothing) Then
            Err.Clear
            GoTo nextRecord
        End If
        On Error GoTo 0

        iFieldCount = TransformedRecord.Count()
        Count = 0
        Dim TransformedField As TransformedField
        For Each TransformedField In TransformedRecord.Items
            If (Count = 1 And iFieldCount > 1) Then
                sScsDesc = TransformedField.Value
            ElseIf (Count = 2 And iFieldCount > 2) Then
                sScsCategory = TransformedField.Value
            End If
            Count = Count + 1
        Next
        updated(lRsCounter) = sScsDesc & "/" & sScsCategory
nextRecord:
    Next lRsCounter
    Synced = Join(updated, ",")
End Function
