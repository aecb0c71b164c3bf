Attribute VB_Name = "LensworkArrays"
' Arrays from 0, made of whatever holds a caller's values, and Collections made of them.
Option Explicit

Public Function LwNewArray(ByVal size As Long) As Variant
    Dim values As Variant
    If size = 0 Then
        values = Array()
    Else
        ReDim values(size - 1)
    End If
    LwNewArray = values
End Function

Public Function LwSlice(ByRef values As Variant, ByVal first As Long, ByVal size As Long) As Variant
    Dim part As Variant, i As Long
    part = LwNewArray(size)
    For i = 0 To size - 1
        part(i) = values(first + i)
    Next
    LwSlice = part
End Function

Public Function LwCollectionOf(ByRef values As Variant) As Collection
    Dim gathered As Collection, i As Long
    Set gathered = New Collection
    For i = 0 To UBound(values)
        gathered.Add values(i)
    Next
    Set LwCollectionOf = gathered
End Function

' Returns False unless list is a Collection or an array of one dimension.
Public Function LwElementsOf(ByRef list As Variant, ByRef elements As Variant) As Boolean
    Dim holder As Object
    LwElementsOf = False
    If IsObject(list) Then
        Set holder = list
#If VBScript Then
        On Error Resume Next
        elements = holder.Items
        LwElementsOf = (Err.Number = 0)
        Err.Clear
#Else
        If holder Is Nothing Then Exit Function
        If Not TypeOf holder Is Collection Then Exit Function
        elements = CopyOf(list, LwCountOf(holder))
        LwElementsOf = True
#End If
    ElseIf IsArray(list) Then
        If LwExtent(list, 2) >= 0 Then Exit Function
        elements = CopyOf(list, LwExtent(list, 1))
        LwElementsOf = True
    End If
End Function

' In LibreOffice, a Collection's own Count overflows above 32,767.
Public Function LwCountOf(ByVal gathered As Collection) As Long
#If VBScript Then
    LwCountOf = gathered.Count
#Else
    Dim element As Variant, size As Long
    For Each element In gathered
        size = size + 1
    Next
    LwCountOf = size
#End If
End Function

' How many places an array has in a dimension, or -1 if it has no such dimension.
Public Function LwExtent(ByRef values As Variant, ByVal dimension As Long) As Long
    LwExtent = -1
    On Error Resume Next
    LwExtent = UBound(values, dimension) - LBound(values, dimension) + 1
    Err.Clear
End Function

Private Function CopyOf(ByRef list As Variant, ByVal size As Long) As Variant
    Dim values As Variant, element As Variant, i As Long
    ' For Each fails on an array that was never given a size.
    If size <= 0 Then
        values = Array()
    Else
        ReDim values(size - 1)
        For Each element In list
            If IsObject(element) Then Set values(i) = element Else values(i) = element
            i = i + 1
        Next
    End If
    CopyOf = values
End Function
