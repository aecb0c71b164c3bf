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

Friend Sub Prepare(ByVal rowCount As Long)
    ReDim mIds(rowCount)
    ReDim mNextOfRow(rowCount)
    ReDim mFirstOfChain(2 * rowCount)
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
            If StrComp(UCase(Trim(mIds(row))), folded, vbBinaryCompare) = 0 Then similar = row
        End If
        row = mNextOfRow(row)
    Loop
    Find = similar
End Function

Private Function ChainOf(ByVal folded As String) As Long
    Dim hash As Long, i As Long
    For i = 1 To Len(folded)
        ' The prime is small enough for the next product to fit a Long.
#If VBScript Then
        hash = (hash * 127 + LwUnitCode(Mid(folded, i, 1))) Mod 16000057
#Else
        hash = (hash * 127 + (AscW(Mid(folded, i, 1)) And 65535)) Mod 16000057
#End If
    Next
    ChainOf = hash Mod (UBound(mFirstOfChain) + 1)
End Function
