# The release workflow fills in the words between at signs.
class A11y < Formula
  desc "Operate desktop apps through the accessibility tree"
  homepage "@HOMEPAGE@"
  url "@URL@"
  sha256 "@SHA256@"
  license "MIT"

  depends_on "rust" => :build

  on_macos do
    depends_on macos: :sonoma
  end

  def install
    system "cargo", "install", *std_cargo_args(path: "crates/a11y-cli")
    generate_completions_from_executable(bin/"a11y", "completions")
    (man1/"a11y.1").write Utils.safe_popen_read(bin/"a11y", "man")
  end

  test do
    assert_match "mcpServers", shell_output("#{bin}/a11y setup cursor")
  end
end
