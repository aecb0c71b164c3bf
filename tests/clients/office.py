"""A server of project/ that can deliver, with the mail and FTP servers that it delivers to."""

import contextlib

import receivers
from servers import Server, free_port


class Mail(receivers.Mail):
    """Tells the server to come back later for as long as a mail is for `away`."""

    async def handle_DATA(self, server, session, envelope):
        if "away@example.com" in envelope.rcpt_tos:
            return "451 Try again later"
        return await super().handle_DATA(server, session, envelope)


@contextlib.contextmanager
def office(folder, **dsas):
    """Gives the server and its Mail. The FTP place `Missing` names a folder that is not there."""
    drop, port = folder / "drop", free_port()
    drop.mkdir(parents=True)
    (folder / "password").write_text(receivers.PASSWORD)
    with Mail() as mail, receivers.ftp(drop, port):
        settings = f"""\
mail: {{url: "smtp://127.0.0.1:{mail.port}", from: jobs@example.com, allow: ["*@example.com"]}}
ftp:
  Missing: {{url: "ftp://drop@127.0.0.1:{port}/missing", password: {{file: "{folder}/password"}}}}
"""
        server = Server(folder / "project", more_settings=settings)
        for name, text in dsas.items():
            (server.folder / f"dsas/{name}.yaml").write_text(text)
        with server:
            yield server, mail
