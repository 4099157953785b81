import subprocess
import sys


def without(package, code):
    script = f"import sys; sys.modules[{package!r}] = None\n{code}"
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)


def test_the_middleware_names_its_install_line():
    done = without("langchain", "import context_agent.integrations.langchain")
    assert "SetupError" in done.stderr
    assert done.stderr.rstrip().endswith('pip install "context-agent[langchain]"')


def test_the_mcp_server_names_its_install_line_and_creates_nothing(root):
    main = "from context_agent.cli.main import main"
    done = without("mcp", f"{main}\nsys.exit(main(['mcp', '--dir', {str(root)!r}]))")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.rstrip().endswith('pip install "context-agent[mcp]"')
    assert "Traceback" not in done.stderr
    assert not root.exists()
