package leakwatch;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.invoke.MethodHandles;
import java.security.ProtectionDomain;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** Makes a few methods of the JDK and of JUnit 4 tell of their calls. It adds no frame to any stack. */
final class Patches implements ClassFileTransformer {
  /** A class of one field. In java.lang, every class loader can see it. */
  private static final String HOLDER = "java/lang/LeakwatchEvents";

  private static final String CONSUMER = "java/util/function/BiConsumer";
  private static final String NOTIFIER = "org/junit/runner/notification/RunNotifier";
  private static final int VERSION_OFFSET = 7;

  private static final Patch[] PATCHES = {
    new Patch("java/lang/Thread", "start(", true, 0, "thread"),
    new Patch("java/lang/ApplicationShutdownHooks", "runHooks(", false, -1, "shutdown"),
    new Patch("java/io/FileDescriptor", "<init>()", true, 0, "created"),
    new Patch("java/io/FileCleanable", "register(Ljava/io/FileDescriptor;", false, 0, "opened"),
    new Patch("sun/nio/fs/UnixSecureDirectoryStream", "<init>(", true, 0, "listed"),
    new Patch("java/io/FileCleanable", "performCleanup(", false, 0, "closing"),
    new Patch("java/io/FileDescriptor", "close(", false, 0, "closing"),
    new Patch("sun/nio/ch/SocketDispatcher", "close(Ljava/io/FileDescriptor;", false, 1, "closing"),
    new Patch(NOTIFIER, "fireTestStarted(", true, 1, "fireTestStarted"),
    new Patch(NOTIFIER, "fireTestFailure(", false, 1, "fireTestFailure"),
    new Patch(NOTIFIER, "fireTestAssumptionFailed(", false, 1, "fireTestAssumptionFailed"),
    new Patch(NOTIFIER, "fireTestFinished(", false, 1, "fireTestFinished"),
  };

  private static final class Patch {
    final String owner;
    final String method; // the start of its name and descriptor
    final boolean atReturn;
    final int subject; // a local variable, or -1
    final String event;

    Patch(String owner, String method, boolean atReturn, int subject, String event) {
      this.owner = owner;
      this.method = method;
      this.atReturn = atReturn;
      this.subject = subject;
      this.event = event;
    }
  }

  static void install(Instrumentation instrumentation, BiConsumer<String, Object> events) throws Exception {
    Map<String, Set<Module>> opens = new HashMap<>();
    for (String name : new String[] {"java.lang", "java.io", "sun.nio.fs", "jdk.internal.ref"}) {
      opens.put(name, Set.of(Patches.class.getModule()));
    }
    instrumentation.redefineModule(Object.class.getModule(), Set.of(), Map.of(), opens, Set.of(), Map.of());

    ClassWriter holder = new ClassWriter(0);
    holder.visit(Opcodes.V1_8, Opcodes.ACC_PUBLIC | Opcodes.ACC_FINAL, HOLDER, null, "java/lang/Object", null);
    holder.visitField(Opcodes.ACC_PUBLIC | Opcodes.ACC_STATIC, "events", "L" + CONSUMER + ";", null, null);
    MethodHandles.privateLookupIn(Object.class, MethodHandles.lookup())
        .defineClass(holder.toByteArray())
        .getField("events")
        .set(null, events);

    instrumentation.addTransformer(new Patches(), true);
    for (Class<?> loaded : instrumentation.getAllLoadedClasses()) {
      if (isPatched(loaded.getName().replace('.', '/'))) {
        instrumentation.retransformClasses(loaded);
      }
    }
  }

  private static boolean isPatched(String owner) {
    for (Patch patch : PATCHES) {
      if (patch.owner.equals(owner)) {
        return true;
      }
    }
    return false;
  }

  @Override
  public byte[] transform(ClassLoader loader, String owner, Class<?> old, ProtectionDomain domain, byte[] bytes) {
    if (!isPatched(owner)) {
      return null;
    }
    // ASM refuses a class of a newer Java than it knows, though these edits do not depend on the version.
    byte[] older = bytes.clone();
    older[VERSION_OFFSET] = (byte) Math.min(bytes[VERSION_OFFSET], Opcodes.V17);
    ClassReader reader = new ClassReader(older);
    ClassWriter writer = new ClassWriter(reader, 0);
    reader.accept(
        new ClassVisitor(Opcodes.ASM9, writer) {
          @Override
          public MethodVisitor visitMethod(int access, String name, String type, String generic, String[] thrown) {
            MethodVisitor method = super.visitMethod(access, name, type, generic, thrown);
            for (Patch patch : PATCHES) {
              if (patch.owner.equals(owner) && name.concat(type).startsWith(patch.method)) {
                return new Patcher(method, patch);
              }
            }
            return method;
          }
        },
        0);
    byte[] patched = writer.toByteArray();
    patched[VERSION_OFFSET] = bytes[VERSION_OFFSET];
    return patched;
  }

  private static final class Patcher extends MethodVisitor {
    private final Patch patch;

    Patcher(MethodVisitor next, Patch patch) {
      super(Opcodes.ASM9, next);
      this.patch = patch;
    }

    @Override
    public void visitCode() {
      super.visitCode();
      if (!patch.atReturn) {
        tell();
      }
    }

    @Override
    public void visitInsn(int opcode) {
      if (patch.atReturn && opcode == Opcodes.RETURN) {
        tell();
      }
      super.visitInsn(opcode);
    }

    @Override
    public void visitMaxs(int stack, int locals) {
      super.visitMaxs(stack + 3, locals);
    }

    private void tell() {
      super.visitFieldInsn(Opcodes.GETSTATIC, HOLDER, "events", "L" + CONSUMER + ";");
      super.visitLdcInsn(patch.event);
      if (patch.subject < 0) {
        super.visitInsn(Opcodes.ACONST_NULL);
      } else {
        super.visitVarInsn(Opcodes.ALOAD, patch.subject);
      }
      super.visitMethodInsn(
          Opcodes.INVOKEINTERFACE, CONSUMER, "accept", "(Ljava/lang/Object;Ljava/lang/Object;)V", true);
    }
  }
}
