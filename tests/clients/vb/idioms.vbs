' The idioms of the documented Job API, as a script has them. It is run as it stands.
Dim oServer, oJob, lJobId, dataCollection, fields, sAll, sID
Dim JobStep, TransformedRecords, TransformedRecord, TransformedField
Set oServer = New TransformServer
oServer.Url = "127.0.0.1:2229"
Set oJob = New Job
Set oJob.DataServer = oServer
oJob.DataServer = oServer
WScript.Echo CStr(oJob.DataServer Is oServer)

Set dataCollection = New Collection
For Each sID In Split("a|b", "|")
    Set fields = New Collection
    fields.Add sID
    fields.Add dataCollection.Count
    dataCollection.Add fields
Next
lJobId = oJob.Start("High", "", _
                    "split", dataCollection, "en_US")
Set oJob = oServer.getJob(lJobId)
Do While Not oJob.IsDone
    Sleep (5 * 10)
    Set oJob = oServer.getJob(lJobId)
Loop
For Each JobStep In oJob.steps
    If JobStep.isOutputStep And JobStep.isCompleted Then
        Set TransformedRecords = JobStep.getResults(oServer, True)
        For Each TransformedRecord In TransformedRecords.Items
            For Each TransformedField In TransformedRecord.Items
                sAll = sAll & TransformedField.Value & ";"
            Next
        Next
    End If
Next
WScript.Echo sAll & oJob.isResultsRetrieved

For Each sID In Array("B", "A")
    On Error Resume Next
    Set TransformedRecord = TransformedRecords.Item(sID)
    If Err Then
        WScript.Echo Err.Description
        Err.Clear
    Else
        WScript.Echo TransformedRecord.Count() & " " & TransformedRecord("qty")
    End If
    On Error GoTo 0
Next

lJobId = oJob.startDb("Low", "", "slow", Array(0.5), "")
Do
    Set TransformedRecords = oJob.getResultData(lJobId, False)
    If TransformedRecords.errorCode = oJob.JOB_NOT_COMPLETED Then Sleep (1 * 100)
Loop While TransformedRecords.errorCode = oJob.JOB_NOT_COMPLETED
WScript.Echo TransformedRecords("awake").tabSepResult
