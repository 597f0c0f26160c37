/* Calls that return something else than a status, each of which its platform passes in its own way. */
#include <math.h>
#include <stdio.h>

struct channel_format {
    int x, y, z, w, kind;
};
struct float_pair {
    float real, imaginary;
};
struct double_pair {
    double real, imaginary;
};

struct channel_format cudaCreateChannelDesc(int x, int y, int z, int w, int kind);
float cublasSdot(void);
double cublasDznrm2(void);
struct float_pair cublasCdotu(void);
struct double_pair cublasZdotc(void);
int cublasIsamax(void);
int cublasGetError(void);

int main(void)
{
    struct channel_format format = cudaCreateChannelDesc(8, 16, 24, 32, 2);
    printf("format=%d %d %d %d %d\n", format.x, format.y, format.z, format.w, format.kind);
    struct float_pair single = cublasCdotu();
    struct double_pair twice = cublasZdotc();
    double results[] = {cublasSdot(),     cublasDznrm2(), single.real,
                        single.imaginary, twice.real,     twice.imaginary};
    for (size_t i = 0; i < sizeof results / sizeof *results; i++)
        printf("result=%s\n", isnan(results[i]) ? "none" : "a number");
    printf("index=%d\nstatus=%d\n", cublasIsamax(), cublasGetError());
    return 0;
}
