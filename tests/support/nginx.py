"""A real web server that offers HTTP/2."""

import os

from tests.support.programs import Server


class Nginx(Server):
    program = "nginx"
    host = "127.0.0.1"

    def __init__(self, web):
        super().__init__()
        web.authority.issue_cert(self.host).private_key_and_cert_chain_pem.write_to_path(
            self.folder / "site.pem"
        )

    def url(self, path="/"):
        return f"https://{self.host}:{self.port}{path}"

    def requests(self):
        """The protocol, connection number and path of each."""
        return [line.split() for line in (self.folder / "access.log").read_text().splitlines()]

    def arguments(self):
        temporary = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (self.folder / "nginx.conf").write_text(
            f"""daemon off; master_process off; pid nginx.pid; events {{}}
            http {{
                {" ".join(f"{name}_temp_path {name};" for name in temporary)}
                log_format short '$server_protocol $connection $uri';
                access_log access.log short;
                default_type text/html; keepalive_requests 40; gzip on; gzip_min_length 1;
                server {{
                    listen {self.host}:{self.port} ssl http2;
                    ssl_certificate site.pem; ssl_certificate_key site.pem;
                    location = /robots.txt {{ return 404; }}
                    location = /not-h2 {{ add_header Upgrade h2c; return 200 Old; }}
                    location / {{ return 200 '<title>$uri</title><a href=/1><a href=/2>'; }}
                }}
            }}"""
        )
        return ["-p", f"{self.folder}{os.sep}", "-c", "nginx.conf", "-e", "stderr"]
