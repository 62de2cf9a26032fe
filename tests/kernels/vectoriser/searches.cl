// Loops that keep the index of the best element so far.

// run: kernel=greatest global=4 int[12]=1,9,2,4,5,3,2,4,3,9,8,4 int=3 out:int[4]
// expect: 1 0 2 0
// run: kernel=greatest global=40 int[1600]=random int=40 out:int[40]
kernel void greatest(global const int *a, int rows, global int *out) {
    int i = get_global_id(0), width = get_global_size(0), best = 0;
    for (int j = 1; j < rows; j++)
        if (a[j * width + i] > a[i + best * width]) best = j;
    out[i] = best;
}

// run: kernel=selection_sort global=32 uchar[1280]=random int=40 out:uchar[1280]
kernel void selection_sort(global const uchar *in, int count, global uchar *out) {
    uchar own[40];
    for (int j = 0; j < count; j++) own[j] = in[get_global_id(0) * count + j];
    for (int done = 0; done < count; done++) {
        int least = done;
        for (int j = done + 1; j < count; j++) least = own[least] <= own[j] ? least : j;
        out[get_global_id(0) * count + done] = own[least];
        own[least] = own[done];
    }
}

// The loop changes the best element, so it must be read again.
// run: kernel=worn_down global=1 int=5 out:int[5]=9,7,7,1,4
// expect: 6 7 6 1 4
kernel void worn_down(int count, global int *a) {
    int best = 0;
    for (int j = 1; j < count; j++) {
        if (a[j] > a[best]) best = j;
        a[best] -= 3 * (j == 1) + (j == 3);
    }
}
