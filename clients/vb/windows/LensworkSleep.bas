Attribute VB_Name = "LensworkSleep"
' The Sleep that the polling loops of DataLens call.
'
' It has a module of its own so that a project with a Public Sleep can leave it out: two would be ambiguous.
Option Explicit

Public Sub Sleep(ByVal milliseconds As Double)
    LwPause milliseconds / 1000
End Sub
