VERSION 1.0 CLASS
BEGIN
  MultiUse = -1  'True
END
Attribute VB_Name = "LensworkIndex"
Attribute VB_GlobalNameSpace = False
Attribute VB_Creatable = False
Attribute VB_PredeclaredId = False
Attribute VB_Exposed = False
' Internal: finds a row by its id in constant time.
'
' A Collection's keys ignore case, and Scripting.Dictionary is only on Windows, so this is a hash table of its own.
' Ids that differ only in case or outer spaces share a chain, in the order of their rows. Rows count from 1.
Option Explicit

Private mIds As Variant
Private mFirstOfChain As Variant
Private mNextOfRow As Variant
Private mChains As Long
#If VBScript Then
' Wine 8 has no AscW, and its UCase knows only ASCII. There, a character's number is its place among those seen so
' far, found by InStr, which can ignore any letter's case.
Private mIsOldWine As Boolean
Private mSeen As String
#End If

Friend Sub Prepare(ByVal rowCount As Long)
    mIds = LwNewArray(rowCount + 1)
    mNextOfRow = LwNewArray(rowCount + 1)
    mChains = 2 * rowCount + 1
    mFirstOfChain = LwNewArray(mChains)
#If VBScript Then
    mSeen = ""
    On Error Resume Next
    mIsOldWine = True
    mIsOldWine = (AscW("A") <> 65)
    Err.Clear
#End If
End Sub

Friend Sub Add(ByVal id As String, ByVal row As Long)
    Dim chain As Long, other As Long, previous As Long
    chain = ChainOf(UCase(Trim(id)))
    other = mFirstOfChain(chain)
    Do While other > 0
        If StrComp(mIds(other), id, vbBinaryCompare) = 0 Then Exit Sub
        previous = other
        other = mNextOfRow(other)
    Loop
    If previous > 0 Then mNextOfRow(previous) = row Else mFirstOfChain(chain) = row
    mIds(row) = id
End Sub

' The first row with exactly that id, or else the first that differs only in case and outer spaces, or else 0.
Friend Function Find(ByVal id As String) As Long
    Dim folded As String, row As Long, similar As Long
    folded = UCase(Trim(id))
    row = mFirstOfChain(ChainOf(folded))
    Do While row > 0
        If StrComp(mIds(row), id, vbBinaryCompare) = 0 Then
            Find = row
            Exit Function
        ElseIf similar = 0 Then
            If AreAlike(UCase(Trim(mIds(row))), folded) Then similar = row
        End If
        row = mNextOfRow(row)
    Loop
    Find = similar
End Function

Private Function AreAlike(ByVal folded As String, ByVal other As String) As Boolean
    AreAlike = (StrComp(folded, other, vbBinaryCompare) = 0)
#If VBScript Then
    If mIsOldWine Then AreAlike = (Len(folded) = Len(other) And InStr(1, "." & folded, "." & other, vbTextCompare) = 1)
#End If
End Function

Private Function ChainOf(ByVal folded As String) As Long
    Dim hash As Long, code As Long, i As Long
    For i = 1 To Len(folded)
#If VBScript Then
        If mIsOldWine Then
            code = InStr(1, mSeen, Mid(folded, i, 1), vbTextCompare)
            If code = 0 Then
                mSeen = mSeen & Mid(folded, i, 1)
                code = Len(mSeen)
            End If
        Else
            code = AscW(Mid(folded, i, 1)) And 65535
        End If
#Else
        code = AscW(Mid(folded, i, 1)) And 65535
#End If
        ' The prime is small enough for the next product to fit a Long.
        hash = (hash * 127 + code) Mod 16000057
    Next
    ChainOf = hash Mod mChains
End Function
