' Typed values, where the regional settings have a decimal comma.
Option Explicit

Public Sub Main()
    Dim runner As Job
    Set runner = PlainJob()
    Expect "the settings", CStr(1.5), "1,5"
    ExpectSent runner, 1234.5, "1234.5"
    ExpectSent runner, -0.25, "-0.25"
    ExpectSent runner, CSng(2.5), "2.5"
    ExpectSent runner, CCur(100), "100"
    ExpectSent runner, CCur(19.99), "19.99"
    ExpectSent runner, 2000000000, "2000000000"
    ExpectSent runner, CByte(7), "7"
    ExpectSent runner, CDbl(12345678) * 100000000 + 99999999, "1234567899999999"
    ExpectSent runner, CDbl(-90071992) * 100000000 - 991, "-9007199200000991"
    ExpectSent runner, True, "true"
    ExpectSent runner, Empty, ""
    ExpectSent runner, DateSerial(2027, 4, 3), "2027-04-03"
    ExpectSent runner, CDate(46480.75), "2027-04-03 18:00:00"
    ExpectSent runner, CDate(46480 + 1.25 / 86400), "2027-04-03 00:00:01.250"
    ExpectSent runner, CDate(46480.9999999999), "2027-04-04"
    ExpectSent runner, CDate(-1.25), "1899-12-29 06:00:00"
    ExpectSent runner, TimeSerial(14, 5, 9), "14:05:09"

    runner.setParam "category", 1
    runner.setParam "category", 2.5
    Expect "a parameter", FirstField(runner, "clean", Array(1, "a"), "category"), "2.5"
    runner.clearParams
    Expect "an exponent", FirstField(runner, "split", Array(1, 2E+18), "qty"), "2000000000000000000"

    runner.inputLocale = "de_DE"
    Expect "text in the input locale", FirstField(runner, "split", Array(1, "1.234"), "qty"), "1234"
    Expect "a number against the input locale", Left(FirstField(runner, "split", Array(1, 1.234), "qty"), 45), _
        "record 1, field 2 is a number with a fraction"
    SayTally
End Sub

Private Sub ExpectSent(ByVal runner As Job, ByVal given As Variant, ByVal expected As String)
    Expect "a value", FirstField(runner, "echo", Array(1, given), "text"), expected
End Sub

Private Function FirstField(ByVal runner As Job, ByVal dsa As String, ByVal fields As Variant, _
        ByVal fieldName As String) As String
    Dim results As TransformedRecords, jobId As Long, stepName As String
    jobId = runner.Start("High", "", dsa, Array(fields), "")
    FirstField = runner.errorMsg
    If runner.IsError Then Exit Function
    If dsa = "split" Then stepName = "in_stock"
    Set results = runner.getResultStepData(jobId, stepName, True)
    FirstField = results.errorMsg
    If Not results.IsError Then FirstField = results.Item(1).Item(fieldName).Value
End Function
