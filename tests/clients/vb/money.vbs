' Excel's Value rounds a cell that is formatted as money, and its Value2 has no dates. This stands in for its Range.
Class Range
    Public Value
    Public Value2
End Class

Dim cells, values(0, 1), rows
Set cells = New Range
values(0, 0) = CCur(0.1235)
values(0, 1) = DateSerial(2027, 4, 3)
cells.Value = values
values(0, 0) = 0.123456
values(0, 1) = 46480
cells.Value2 = values
rows = LensworkPlatform.LwCellValues(cells)
WScript.Echo rows(0)(0) & " " & TypeName(rows(0)(1))

cells.Value = "one cell"
cells.Value2 = "one cell"
rows = LensworkPlatform.LwCellValues(cells)
WScript.Echo rows(0)(0)
