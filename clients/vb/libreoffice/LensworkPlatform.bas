Attribute VB_Name = "LensworkPlatform"
' What the client needs of LibreOffice. It takes the place of the module for Windows, and has the same names.
'
' LibreOffice's own HTTP client drops the body of an error, so requests go through curl.
Option Explicit

' LibreOffice has these too, but finds them so slowly that it would take most of the time of a row.
Public Const vbBinaryCompare As Long = 0
Public Const vbEmpty As Long = 0
Public Const vbNull As Long = 1
Public Const vbInteger As Long = 2
Public Const vbLong As Long = 3
Public Const vbSingle As Long = 4
Public Const vbDouble As Long = 5
Public Const vbCurrency As Long = 6
Public Const vbDate As Long = 7
Public Const vbString As Long = 8
Public Const vbError As Long = 10
Public Const vbBoolean As Long = 11
Public Const vbDecimal As Long = 14
Public Const vbByte As Long = 17

Private Const FORMAT_DATE As Long = 2
Private Const FORMAT_TIME As Long = 4
Private Const FORMAT_LOGICAL As Long = 1024

' For macros in other libraries. LibreOffice knows this one's classes only once something in it has been called.
Public Sub LensworkLoad()
End Sub

' The polling loops of DataLens call this, and LibreOffice has none.
Public Sub Sleep(ByVal milliseconds As Double)
    LwPause milliseconds / 1000
End Sub

' Returns the HTTP status and sets answer to the body; or returns 0 and sets it to why there is none.
Public Function LwPost(ByVal address As String, ByVal bearer As String, ByVal traceHeader As String, _
        ByVal json As String, ByVal seconds As Double, ByRef answer As String) As Long
    Dim requestFile As Object, answerFile As Object, headFile As Object, complaintFile As Object
    Dim optionsFile As Object, options As String, complaint As String, head As String
    On Error GoTo failed
    ' These files are private to the user, and go with their objects. On a command line, anyone could see the token.
    Set requestFile = FileWith(json)
    If TextOf(requestFile) <> json Then
        ' UTF-8 has no form for it, and LibreOffice would drop the character after it as well.
        answer = "{""number"":" & LENSWORK_INVALID_INPUT & ",""message"":""a text has half a surrogate pair""}"
        LwPost = 400
        Exit Function
    End If
    Set answerFile = FileWith("")
    Set headFile = FileWith("")
    Set complaintFile = FileWith("")
    options = Setting("stderr", PathOf(complaintFile)) & Setting("url", address) & _
        Setting("data-binary", "@" & PathOf(requestFile)) & Setting("output", PathOf(answerFile)) & _
        Setting("header", "Content-Type: application/json; charset=utf-8") & Setting("header", "Expect:") & _
        Setting("max-time", -Int(-seconds)) & Setting("dump-header", PathOf(headFile))
    If Len(bearer) > 0 Then options = options & Setting("header", "Authorization: Bearer " & bearer)
    If Len(traceHeader) > 0 Then options = options & Setting("header", "traceparent: " & traceHeader)
    Set optionsFile = FileWith(options)
    Shell "curl", 0, "--disable --silent --show-error --globoff --config """ & PathOf(optionsFile) & """", True

    complaint = TextOf(complaintFile)
    head = vbLf & TextOf(headFile)
    If Len(complaint) > 0 Then
        answer = Replace(Split(complaint, vbLf)(0), vbCr, "")
    ElseIf InStr(head, vbLf & "HTTP/") = 0 Then
        answer = "curl did not run; it must be installed, and on the PATH"
    Else
        answer = TextOf(answerFile)
        ' A proxy's answer may come before the server's.
        LwPost = CLng(Mid(head, InStr(InStrRev(head, vbLf & "HTTP/"), head, " ") + 1, 3))
    End If
    Exit Function
failed:
    answer = "cannot run curl: " & Err.Description
End Function

' Seconds since some fixed time.
Public Function LwClock() As Double
    LwClock = GetSystemTicks() / 1000
End Function

Public Sub LwPause(ByVal seconds As Double)
    If seconds > 0 Then Wait CLng(seconds * 1000)
End Sub

' Rnd repeats itself once a macro has seeded it. A temporary file's name is random, and has the process in it.
Public Function LwUniqueId() As String
    Static made As Long
    made = made + 1
    LwUniqueId = Right(FileWith("").Uri, 40) & " " & CStr(CDbl(Now)) & " " & GetSystemTicks() & " " & made
End Function

Public Function LwJoin(ByRef texts As Variant, ByVal separator As String) As String
    LwJoin = Join(texts, separator)
End Function

' cells is a range of Calc's own API or of its VBA support.
Public Function LwExcelRange(ByVal cells As Object) As Object
    If HasUnoInterfaces(cells, "ooo.vba.excel.XRange") Then
        Set LwExcelRange = cells
    Else
        Set LwExcelRange = CreateUnoServiceWithArguments("ooo.vba.excel.Range", Array(Nothing, cells))
    End If
End Function

' An array of values for each row. The Value of a VBA range would give a date as a number, and #N/A as 0.
Public Function LwCellValues(ByVal cells As Object) As Variant
    Dim block As Object, book As Object, alike As Object, corner As Object, area As Object
    Dim rows As Variant, formatType As Long, dayZero As Double, i As Long, row As Long, column As Long
    Set block = LwExcelRange(cells).getCellRange()
    Set book = block.Spreadsheet.DrawPage.Forms.Parent
    dayZero = CDbl(CDateFromUnoDate(book.NullDate))
    rows = block.getDataArray()
    Set corner = block.RangeAddress
    Set alike = block.CellFormatRanges
    For i = 0 To alike.Count - 1
        formatType = book.NumberFormats.getByKey(alike.getByIndex(i).NumberFormat).Type
        Set area = alike.getByIndex(i).RangeAddress
        For row = area.StartRow - corner.StartRow To area.EndRow - corner.StartRow
            For column = area.StartColumn - corner.StartColumn To area.EndColumn - corner.StartColumn
                rows(row)(column) = ValueOfCell(rows(row)(column), formatType, dayZero)
            Next
        Next
    Next
    LwCellValues = rows
End Function

Private Function ValueOfCell(ByVal stored As Variant, ByVal formatType As Long, ByVal dayZero As Double) As Variant
    If IsEmpty(stored) Then
        ValueOfCell = CVErr(2042)
    ElseIf VarType(stored) = vbString Then
        ValueOfCell = stored
    ElseIf formatType And FORMAT_DATE Then
        ValueOfCell = CDate(stored + dayZero)
    ElseIf (formatType And FORMAT_TIME) <> 0 And stored >= 0 And stored < 1 Then
        ValueOfCell = CDate(stored)
    ElseIf formatType And FORMAT_LOGICAL Then
        ValueOfCell = (stored <> 0)
    Else
        ValueOfCell = stored
    End If
End Function

Private Function Setting(ByVal optionName As String, ByVal text As String) As String
    Setting = optionName & " = " & LwJsonText(text) & vbLf
End Function

Private Function FileWith(ByVal text As String) As Object
    Dim made As Object, writer As Object
    Set made = CreateUnoService("com.sun.star.io.TempFile")
    Set writer = CreateUnoService("com.sun.star.io.TextOutputStream")
    writer.setOutputStream made.getOutputStream()
    writer.setEncoding "UTF-8"
    writer.writeString text
    writer.flush
    Set FileWith = made
End Function

Private Function PathOf(ByVal temporary As Object) As String
    PathOf = ConvertFromURL(temporary.Uri)
End Function

Private Function TextOf(ByVal temporary As Object) As String
    Dim reader As Object
    Set reader = CreateUnoService("com.sun.star.io.TextInputStream")
    temporary.seek 0
    reader.setInputStream temporary.getInputStream()
    reader.setEncoding "UTF-8"
    TextOf = reader.readString(Array(), False)
End Function
