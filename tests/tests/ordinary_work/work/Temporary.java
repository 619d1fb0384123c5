import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;

public class Temporary {
    public static void main(String[] arguments) throws Exception {
        Path file = File.createTempFile("java", ".txt").toPath();
        Files.writeString(file, "written");
        Path moved = Files.move(file, Files.createTempDirectory("java").resolve("moved.txt"));
        System.out.println(new String(new ProcessBuilder("cat", moved.toString()).start().getInputStream().readAllBytes()));

        Files.writeString(Path.of(System.getProperty("user.home"), "from-java"), "at home");
        System.out.println(Files.readString(Path.of(System.getenv("HOME"), "from-java")));
    }
}
