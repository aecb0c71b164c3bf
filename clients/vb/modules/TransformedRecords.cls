VERSION 1.0 CLASS
BEGIN
  MultiUse = -1  'True
END
Attribute VB_Name = "TransformedRecords"
Attribute VB_GlobalNameSpace = False
Attribute VB_Creatable = False
Attribute VB_PredeclaredId = False
Attribute VB_Exposed = False
' The records of one output, or why they could not be read. After an error there are none, never a part.
Option Explicit

Private mOutcome As LensworkReply
Private mNames As Variant
Private mSeparator As String
' The texts of each record, from 1. Objects are made of them only on demand, since that is what takes time in VB.
Private mRows As Variant
Private mCount As Long
Private mItems As Collection
' The objects of mItems, since a Collection is slow to find one by position.
Private mRecords As Variant
Private mIndex As LensworkIndex

Private Sub Class_Initialize()
    Clear
End Sub

Public Property Get IsError() As Boolean
    IsError = (mOutcome.Code <> 0)
End Property

Public Property Get errorCode() As Long
    errorCode = mOutcome.Code
End Property

Public Property Get errorMsg() As String
    errorMsg = mOutcome.Message
End Property

Public Function Count() As Long
    Count = mCount
End Function

' Of TransformedRecord.
Public Property Get Items() As Collection
    Dim i As Long
    If mItems Is Nothing Then
        Set mItems = New Collection
        mRecords = LwNewArray(mCount + 1)
        For i = 1 To mCount
            Set mRecords(i) = NewRecord(i)
            mItems.Add mRecords(i)
        Next
    End If
    Set Items = mItems
End Property

' The first record whose first field is id: exactly, or else ignoring case and outer spaces. Raises error 5 if none is.
Public Function Item(ByVal id As Variant) As TransformedRecord
Attribute Item.VB_UserMemId = 0
    Dim text As String, row As Long
    row = RowWithId(id, text)
    If row = 0 Then Err.Raise 5, "Lenswork", "no record has the id """ & text & """"
    Set Item = RecordAt(row)
End Function

Public Function Exists(ByVal id As Variant) As Boolean
    Dim text As String
    Exists = (RowWithId(id, text) > 0)
End Function

' position counts from 1.
Public Function RecordAt(ByVal position As Long) As TransformedRecord
    If position < 1 Or position > mCount Then
        Err.Raise 9, "Lenswork", "there is no record " & position & " of " & mCount
    End If
    If mItems Is Nothing Then Set RecordAt = NewRecord(position) Else Set RecordAt = mRecords(position)
End Function

Public Property Get fieldNames() As Collection
    Set fieldNames = LwCollectionOf(mNames)
End Property

' The texts as an array of rows and columns, from 0, with the fields' names in row 0. NULL is Empty.
Public Function ToTable() As Variant
    Dim table As Variant, texts As Variant, row As Long, column As Long
    If UBound(mNames) < 0 Then Exit Function
    ReDim table(mCount, UBound(mNames))
    For row = 0 To mCount
        If row = 0 Then texts = mNames Else texts = mRows(row)
        For column = 0 To UBound(mNames)
            table(row, column) = texts(column)
        Next
    Next
    ToTable = table
End Function

Friend Sub Prepare(ByRef firstPage As Variant, ByVal separator As String)
    mNames = LwFieldNames(LwListResultRowsResponse_Schema(firstPage))
    If Len(separator) = 0 Then mSeparator = vbTab Else mSeparator = separator
    mRows = LwNewArray(CLng(LwListResultRowsResponse_TotalSize(firstPage)) + 1)
End Sub

Friend Sub AddRows(ByRef rows As Variant)
    Dim i As Long
    For i = 0 To UBound(rows)
        mRows(mCount + i + 1) = LwTextsOf(rows(i))
    Next
    mCount = mCount + UBound(rows) + 1
End Sub

Friend Sub Fail(ByVal errorNumber As Long, ByVal cause As String)
    Clear
    Set mOutcome = LwFailure(errorNumber, cause)
End Sub

Private Sub Clear()
    Set mOutcome = New LensworkReply
    mNames = Array()
    mRows = Array()
    mCount = 0
    Set mItems = Nothing
    mRecords = Array()
    Set mIndex = Nothing
End Sub

Private Function NewRecord(ByVal row As Long) As TransformedRecord
    Dim made As TransformedRecord
    Set made = New TransformedRecord
    made.Prepare mRows(row), mNames, mSeparator
    Set NewRecord = made
End Function

Private Function RowWithId(ByRef id As Variant, ByRef text As String) As Long
    RowWithId = 0
    If Len(LwTextOf(LwValueOf(id), text)) > 0 Then Exit Function
    If mIndex Is Nothing Then BuildIndex
    RowWithId = mIndex.Find(text)
End Function

Private Sub BuildIndex()
    Dim texts As Variant, row As Long
    Set mIndex = New LensworkIndex
    mIndex.Prepare mCount
    For row = 1 To mCount
        texts = mRows(row)
        If Not IsEmpty(texts(0)) Then mIndex.Add texts(0), row
    Next
End Sub
