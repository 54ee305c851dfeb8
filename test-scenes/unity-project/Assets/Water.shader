// Shader "Not this one"
Shader "Studio/Water" {
    Properties {
        _Color ("Colour", Color) = (1, 1, 1, 1)
        _MainTex ("Waves", 2D) = "white" {}
        [Enum(UnityEngine.Rendering.CullMode)] _Cull ("Cull", Float) = 2
    }
    SubShader {
        Tags { "Queue" = "Transparent" }
        Cull [_Cull]
        CGPROGRAM
        #pragma surface surf Lambert alpha
        sampler2D _MainTex;
        fixed4 _Color;
        struct Input { float2 uv_MainTex; };
        void surf(Input IN, inout SurfaceOutput o) {
            fixed4 water = tex2D(_MainTex, IN.uv_MainTex) * _Color;
            o.Albedo = water.rgb;
            o.Alpha = water.a;
        }
        ENDCG
    }
}
