' Says the error for each of the servers in URLS.
Option Explicit

Public Sub Main()
    Dim server As TransformServer, address As Variant
    For Each address In Split(FromEnvironment("URLS"), ",")
        Set server = ServerAt(address)
        ' One try, since the repeats would say the same.
        Say LwCallOnce(server, LwGetServerInfoRequest()).Message
    Next
End Sub
